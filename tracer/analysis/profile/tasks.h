/* The rows of a summary by thread or by process. */
#pragma once

#include "analysis/read/selection.h"

struct tasks {
	uint32_t *rows; /* by selected thread; they count from 1 */
	VECTOR(uint32_t) threads; /* by row: its thread, or one of its process's last image */
};

/* The images that one pid of one run has had through exec count as one process. */
void tasks_init(struct tasks *tasks, const struct selection *selection, bool by_process);
void tasks_deinit(struct tasks *tasks);

/* Empty if it is not known. */
const char *process_host(const struct trace *trace, const struct trace_process *process);
