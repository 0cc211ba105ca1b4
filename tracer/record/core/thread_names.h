/* The names that the threads of a process have given themselves. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/memory.h"

struct process;
struct recording;
struct trace_thread;

/* All zero is empty. */
struct thread_names {
	struct map numbers; /* by tid */
	VECTOR(struct name_history) all;
};

void thread_names_deinit(struct thread_names *names);

/* The names may come in any order. */
void process_name_thread(struct process *process, pid_t tid, const char *name, uint64_t ticks);
/* The one that was set last. It is valid until the thread is named again. */
const char *process_thread_name(const struct process *process, pid_t tid);

/* Frees and replaces the record's two lists of them, with as many as the trace has room for. */
void describe_earlier_names(struct recording *recording, const struct process *process,
			    struct trace_thread *thread);
