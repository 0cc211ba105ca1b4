/*
 * Children of clone that share their parent's memory, and so its thread-local storage, while both
 * run. Each child gets a struct thread of its own. The hooks of the parent and all such children
 * take their slow paths, which tell the tasks apart by their stacks.
 */
#pragma once

#include <sys/types.h>

#include "session/thread.h"

struct clone {
	pid_t tid; /* 0 if this entry is free, and -1 until the child has started */
	struct thread thread;
	int (*function)(void *argument);
	void *argument;
	uint64_t signal_mask;
};

/* The parent calls this, with signals blocked. Returns NULL if there is no room. */
struct clone *clones_add(bool is_process);

/* The child calls this before any hook can run. */
void clones_start(struct clone *clone);

void clones_remove(struct clone *clone);

/*
 * The parent calls this after waiting for a child. It reopens the fast paths if no child is left.
 */
void clones_end_if_none(void);
