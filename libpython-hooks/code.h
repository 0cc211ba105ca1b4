/*
 * What is known of a code object. This is stored in the object's own scratch space, so it is freed
 * with the object, and a reused address inherits nothing. All of this needs the GIL, and a muted
 * thread.
 */
#pragma once

#include "sites.h"

#pragma GCC visibility push(hidden)

/* Interpreters share some code objects, so each interpreter must give out the same slots. */
extern struct code_slots {
	ssize_t callee, qualified_name;
} code_slots;

/* Call this once in each interpreter. Returns false if another tool has taken the slots. */
bool code_reserve_slots(void);

/* It is unknown until the code has been described. */
union callee code_callee(struct object *code);

/* The globals are those of the code's frame; or NULL if it has none. This is the tracer's own work.
 */
union callee code_describe(struct object *code, struct object *globals, bool is_caller_library);

#pragma GCC visibility pop
