/*
 * Sessions begin and end while Python runs if the recorder attaches. Each thread learns of that at
 * its next event: it resumes its open calls, or it takes the hooks out.
 */
#pragma once

#include "stack.h"

#pragma GCC visibility push(hidden)

/* This changes at the end of a session. A thread whose stack has another must catch up. */
extern uint32_t session_number;

/* Call this while the session is active. Returns its number. */
uint32_t session_watch_end(void);

/*
 * The functions below need the GIL, and a muted thread. Between the first two, the calling thread
 * sets the interpreter up, and only its own events are taken.
 */
void session_begin_setup(uint32_t number);
void session_end_setup(uint32_t number);

bool session_catch_up(bool begins_call);

/* Whether an event is to be recorded. It may be the start or the resumption of the current frame.
 */
static inline bool session_admits(bool begins_call)
{
	return __builtin_expect(stack.session == __atomic_load_n(&session_number, __ATOMIC_RELAXED),
				1) ||
	       session_catch_up(begins_call);
}

#pragma GCC visibility pop
