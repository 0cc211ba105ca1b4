/*
 * Children of clone that share their parent's memory, and so its thread-local storage, while both
 * run. Each gets a struct thread of its own, and the hooks of all of them take their slow paths.
 */
#pragma once

#include <sys/types.h>

#include "thread.h"

struct clone {
	pid_t tid; /* 0 if this is free, and -1 until the child has started */
	struct thread thread;
	int (*function)(void *argument);
	void *argument;
	uint64_t signal_mask;
};

/* In the parent, with signals blocked. NULL if there is no room. */
struct clone *clones_add(bool is_process);

/* In the child, before any hook can run. */
void clones_start(struct clone *clone);

void clones_remove(struct clone *clone);

/* In the parent, after a child that it has waited for: opens the fast paths if none is left. */
void clones_end_if_none(void);
