/* What a code object is called, and whose it is. All of this is the tracer's own work. */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* No text is NULL. */
struct code_names {
	const char *name; /* qualified, but without the module */
	const char *file, *module; /* either may be empty */
	struct object *globals; /* of its frame, or NULL */
	bool is_generated; /* it was compiled from a string */
	bool is_named_by_class; /* it is generated, and a class was found to have it */
	struct object *bytes[3]; /* these keep the texts */
};

/* The globals are those of the frame that runs the code, or NULL if it has none. */
struct code_names code_names_of(struct object *code, struct object *globals);
void code_names_deinit(struct code_names *names);

/*
 * Whether that code is of the standard library or of an installed package. Generated code is a
 * library's if one runs it, unless it is a method.
 */
bool code_is_of_library(const struct code_names *names, bool is_caller_library);

#pragma GCC visibility pop
