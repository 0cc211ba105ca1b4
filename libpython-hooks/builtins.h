/* Functions and methods that are written in C. These are the callables that cProfile counts. */
#pragma once

#include "objects.h"
#include "sites.h"

#pragma GCC visibility push(hidden)

/* What identifies the callable if it is a built-in; or else NULL. This calls no function. */
static inline const struct method *builtin_method(const struct object *callable)
{
	const struct object *type = type_of(callable);

	if (type == py.PyMethodDescr_Type)
		return ((const struct descriptor_fields *)fields_of(callable))->method;
	if (type == py.PyFunction_Type ||
	    (type != py.PyCFunction_Type && type_fields(type)->base != py.PyCFunction_Type))
		return NULL;
	return ((const struct builtin_fields *)fields_of(callable))->method;
}

/* This is the tracer's own work. */
union callee builtin_describe(struct object *callable);

#pragma GCC visibility pop
