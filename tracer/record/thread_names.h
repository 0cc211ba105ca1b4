/* The names that the threads of a process have given themselves. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/memory.h"

struct process;

/* All zero is empty. */
struct thread_names {
	struct map numbers; /* by tid */
	VECTOR(struct thread_name) all;
};

void thread_names_deinit(struct thread_names *names);

/* Keeps whichever name was set later. */
void process_name_thread(struct process *process, pid_t tid, const char *name, uint64_t ticks);
const char *process_thread_name(const struct process *process, pid_t tid);
