/*
 * Functions and methods that are written in C: the callables that cProfile counts, and those of the
 * tools that most extension modules are made with. Only sys.monitoring tells of the latter.
 */
#pragma once

#include "objects.h"
#include "sites.h"

#pragma GCC visibility push(hidden)

/* The rest of builtin_identity. */
const void *extension_identity(const struct object *callable);

/* A PyMethodObject begins with its function. */
static inline struct object *unbound(struct object *callable)
{
	return type_of(callable) == py.PyMethod_Type ?
		       *(struct object *const *)fields_of(callable) :
		       callable;
}

static inline bool is_c_function(const struct object *type)
{
	return type == py.PyCFunction_Type || type_fields(type)->base == py.PyCFunction_Type;
}

/* What the callable has in common with all others of its name, if it is a built-in; or else NULL.
 */
static inline const void *builtin_identity(struct object *callable)
{
	if (type_of(callable) == py.PyFunction_Type)
		return NULL;
	callable = unbound(callable);

	const struct object *type = type_of(callable);

	if (type == py.PyMethodDescr_Type)
		return ((const struct descriptor_fields *)fields_of(callable))->method;
	if (is_c_function(type))
		return ((const struct builtin_fields *)fields_of(callable))->method;
	return type == py.PyFunction_Type || is_of_type(callable, TYPE_OF_TYPE) ?
		       NULL :
		       extension_identity(callable);
}

/* This is the tracer's own work. */
union callee builtin_describe(struct object *callable);

#pragma GCC visibility pop
