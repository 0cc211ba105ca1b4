/*
 * Calls begin and end, however the interpreter reports them. All of this needs the GIL, and what is
 * not inline needs a muted thread.
 */
#pragma once

#include "builtins.h"
#include "stack.h"

#pragma GCC visibility push(hidden)

/* A profile function is not told the first two apart, nor the next two. */
enum moment {
	AT_START,
	AT_RESUMPTION,
	AT_RETURN,
	AT_YIELD,
	AT_EXCEPTION,
	AT_UNKNOWN
};

/* The frame is the one that the interpreter gives, or the current one. The value is the result or
 * the exception; or NULL. */
void call_begin(struct frame *frame, struct object *code, enum moment moment);
void call_end(struct frame *frame, struct object *code, enum moment moment, struct object *value);

/* The frame is the current one, or NULL. The callable must have a builtin_identity. */
void builtin_begin(struct frame *frame, struct object *callable);
void builtin_end(struct frame *frame, struct object *callable);

/*
 * Puts the calls that the interpreter has open on an empty stack, as resumed; but not one that the
 * event in hand begins. This is the tracer's own work.
 */
void calls_resume_open(bool begins_call);

/* These two need room on the stack. */

static inline void push_code(struct frame *frame, struct object *code, struct thread_state *state,
			     union callee callee)
{
	const struct open_call *caller = stack.top++;

	/* An await may pass through a generator. */
	*stack.top = (struct open_call){ frame,
					 code,
					 state,
					 .outermost = callee.traits & CALL_GENERATOR ?
							      caller->outermost :
							      NULL,
					 .site = callee.site,
					 .traits = callee.traits | CALL_OF_CODE };
}

static inline void push_frameless(const void *identity, union callee callee)
{
	const struct open_call *caller = stack.top++;

	*stack.top =
		(struct open_call){ caller->frame, caller->code,	caller->state,
				    identity,	   .site = callee.site, .traits = callee.traits };
}

#pragma GCC visibility pop
