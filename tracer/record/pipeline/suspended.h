/*
 * Frames that left a thread's stack without returning. Nothing tells a longjmp from a switch to
 * another stack, so they are kept, within a fixed budget, in case an event turns up for them.
 * One set serves a whole process, since fibers move between threads, and so it has a lock.
 * All zero is empty.
 */
#pragma once

#include <pthread.h>

#include "base/bytes.h"
#include "base/map.h"
#include "record/pipeline/frames.h"

struct suspended_stack {
	struct suspended_stack *next; /* older, in the same region */
	size_t copies; /* fibers that copy their stacks look alike */
	bool fiber; /* if it comes back, it lies on a stack of its own */
	size_t saved_size; /* of the frames' saved arguments, which follow them; 0 if those are in
			      doubt */
	size_t count;
	struct frame frames[];
};

struct suspended {
	pthread_mutex_t lock;
	KEYED_VECTOR(struct suspended_stack *) regions;
	size_t frames, saved_bytes;
	bool has_had_arguments;
	_Atomic size_t threads; /* that have used the set */
	_Atomic bool switches_stacks; /* the process has been seen to */
};

/* Leaves it empty, and usable. */
void suspended_deinit(struct suspended *set);
void suspended_add(struct suspended *set, const struct frame *frames, size_t count, bool fiber,
		   struct cursor saved);

/* Empty unless they are surely those of the calls that a match has found. */
struct cursor suspended_arguments(const struct suspended_stack *stack);

/*
 * Removes the stack with the closest match, if that is closer than limit. Returns a copy that ends
 * at the matching frame, which the caller frees; or NULL.
 */
struct suspended_stack *suspended_take(struct suspended *set, const struct call_site *sites,
				       const struct query *query, int64_t limit);
