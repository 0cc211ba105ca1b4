/* A summary with a row for each process, and how evenly the time is spread over them. */
#pragma once

#include "analysis/profile/summary.h"

/* The images that one pid of one run has had through exec count as one process. */
struct process_rows {
	VECTOR(const struct trace_process *) images; /* by row: the last that is selected */
	uint64_t least, mean, most; /* of their self times */
};

/* Turns a summary by thread into one by process, in which each row is the sum of its threads. */
void process_rows_init(struct process_rows *processes, struct summary *summary,
		       const struct selection *selection);
void process_rows_deinit(struct process_rows *processes);

/* Empty if it is not known. */
const char *process_host(const struct trace *trace, const struct trace_process *process);
