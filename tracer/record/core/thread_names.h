/* The names that the threads of a process have given themselves. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "record/core/timebase.h"
#include "trace/records.h"

/* All zero is empty. */
struct thread_names {
	KEYED_VECTOR(struct name_history) all; /* by tid */
};

void thread_names_deinit(struct thread_names *known);

/* The names may come in any order. */
void thread_names_add(struct thread_names *known, pid_t tid, const char *name, uint64_t ticks);

/*
 * Frees and replaces the record's name and its lists of earlier names, which get at most max_bytes.
 */
void thread_names_describe(const struct thread_names *known, struct timebase *timebase,
			   uint64_t max_bytes, struct trace_thread *thread);
