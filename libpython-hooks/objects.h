/*
 * The layouts of types and of built-in functions. Every extension module is compiled against these,
 * so only the size of an object's head differs between builds. Reading them runs none of the
 * program's code, as getting an attribute may.
 */
#pragma once

#include "api.h"

enum type_flag {
	TYPE_ON_HEAP = 1 << 9,
	TYPE_OF_INT = 1 << 24,
	TYPE_OF_TUPLE = 1 << 26,
	TYPE_OF_BYTES = 1 << 27,
	TYPE_OF_STR = 1 << 28,
};

#define TYPE_OF_TYPE (1UL << 31)

/* Both PySequenceMethods and PyMappingMethods begin so. */
struct container_methods {
	ssize_t (*length)(struct object *container);
};

/* PyTypeObject */
struct type_fields {
	ssize_t size;
	const char *name;
	size_t basic_size;
	void *before_sequence[8];
	const struct container_methods *as_sequence, *as_mapping;
	void *before_flags[6];
	unsigned long flags;
	void *before_methods[7];
	const struct method *methods;
	void *before_base[2];
	struct object *base, *dictionary;
	void *before_mro[9];
	struct object *mro;
};

/* PyCFunctionObject */
struct builtin_fields {
	const struct method *method;
	struct object *self, *module;
};

/* PyMethodDescrObject */
struct descriptor_fields {
	struct object *type, *name, *qualified_name;
	const struct method *method;
};

static inline const void *fields_of(const struct object *object)
{
	return (const char *)object + py.head;
}

static inline struct object *type_of(const struct object *object)
{
	return ((struct object *const *)fields_of(object))[-1];
}

static inline const struct type_fields *type_fields(const struct object *type)
{
	return fields_of(type);
}

static inline bool is_of_type(const struct object *object, unsigned long flag)
{
	return type_fields(type_of(object))->flags & flag;
}
