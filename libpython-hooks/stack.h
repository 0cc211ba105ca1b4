/*
 * A thread's open calls. The interpreter's own frames tell when greenlet, or the like, has switched
 * the thread to another stack. The open calls are then suspended, and kept until one of their
 * frames runs again.
 */
#pragma once

#include "frames.h"

#pragma GCC visibility push(hidden)

struct open_call {
	/* A built-in or an import has no frame, so it has these three of its caller's. */
	struct frame *frame;
	struct object *code;
	struct thread_state *state;
	const void *identity; /* without a frame: its builtin_identity, its code, or NULL */
	const void *outermost; /* the frame of the first coroutine in a chain of awaits; or NULL */
	uint32_t site; /* 0 if its end is not to be recorded */
	uint32_t traits; /* enum call_trait */
};

/* The first call is blank, and stands for the thread. */
extern THREAD_LOCAL struct call_stack {
	struct open_call *top, *last, *first; /* there is room up to last */
	uintptr_t
		called_at; /* the frame_place of a coroutine's last call of what is not recorded */
	void *suspended; /* a tree of search.h, by innermost frame */
	uint32_t session; /* see session.h */
} stack;

/* Call this as Python is initialised, before any call begins. */
void stack_watch_threads(void);

/* Returns false if there is no memory for one more call. */
bool stack_grow(void);

static inline bool stack_has_room(void)
{
	return __builtin_expect(stack.top < stack.last, 1) || stack_grow();
}

/* The functions below need the GIL, and a muted thread. */

/*
 * Makes the top the innermost call that has this frame or one of its callers, on whichever stack.
 * The frame may be NULL.
 */
void stack_go_to(struct frame *frame);

/* Ends the innermost call, whose own end was not reported. */
void stack_abandon_top(void);

/* Ends all open calls in that way. */
void stack_abandon(void);

/* Drops the calls of a session that is over, and records nothing. */
void stack_forget(void);

/* Records the innermost call as one that began before. */
void stack_resume_top(void);

#pragma GCC visibility pop
