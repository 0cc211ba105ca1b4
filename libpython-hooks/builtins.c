#include "builtins.h"

#include <stdio.h>
#include <string.h>

#define MAX_NAME_SIZE 256
#define BUILTIN_TRAITS (FTR_SYNTHETIC_BUILTIN | FTR_SYNTHETIC_LIBRARY)

/* The class that defines the method: the given one, or a base. It may be NULL. */
static const struct type_fields *owner_of(const struct method *method, const struct object *type)
{
	struct object *classes = type_fields(type)->mro;

	for (ssize_t i = 0; classes && i < py.PyTuple_Size(classes); i++) {
		const struct type_fields *class = type_fields(py.PyTuple_GetItem(classes, i));

		for (const struct method *own = class->methods; own && own->name; own++)
			if (own == method)
				return class;
	}
	return NULL;
}

static const struct type_fields *class_of(const struct builtin_fields *builtin)
{
	const struct type_fields *class = NULL;

	/* A class method or a static one is bound to its class. */
	if (builtin->self && is_of_type(builtin->self, TYPE_OF_TYPE))
		class = owner_of(builtin->method, builtin->self);
	return class || !builtin->self ? class : owner_of(builtin->method, type_of(builtin->self));
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

const void *extension_identity(const struct object *callable)
{
	static const char *const lasting[] = { "numpy.ufunc", "numpy._ArrayFunctionDispatcher",
					       "nanobind.nb_func", "nanobind.nb_method" };
	const struct type_fields *type = type_fields(type_of(callable));
	const void *identity = NULL;

	mute_begin();
	/* Cython makes an object for each closure, and each begins as a PyCFunctionObject does. */
	if (ends_with(type->name, "cython_function_or_method") ||
	    ends_with(type->name, "fused_cython_function"))
		identity = ((const struct builtin_fields *)fields_of(callable))->method;
	for (size_t i = 0; !identity && i < sizeof(lasting) / sizeof(*lasting); i++)
		identity = strcmp(type->name, lasting[i]) ? NULL : callable;
	mute_end();
	return identity;
}

static const char *attribute_text(struct object *object, const char *name, struct object **bytes)
{
	OWNED string = py.PyObject_GetAttrString(object, name);

	return string_text(string, bytes);
}

static union callee describe_extension(struct object *callable)
{
	OWNED name = NULL;
	OWNED module = NULL;
	struct ftr_synthetic_function function = {
		attribute_text(callable, "__qualname__", &name)	    ?:
			attribute_text(callable, "__name__", &name) ?:
								      "<unknown>",
		.traits = BUILTIN_TRAITS
	};

	/* Unlike the others, such a ufunc may be freed, and leave its address to the next. */
	if (ends_with(function.name, " (vectorized)")) {
		function.name = "ufunc (vectorized)";
		function.module = "numpy";
		return site_of_function(&function, 0);
	}
	function.module = attribute_text(callable, "__module__", &module);
	return site_of_function(&function, 0);
}

union callee builtin_describe(struct object *callable)
{
	callable = unbound(callable);

	const bool is_descriptor = type_of(callable) == py.PyMethodDescr_Type;

	if (!is_descriptor && !is_c_function(type_of(callable)))
		return describe_extension(callable);

	const struct descriptor_fields *descriptor = fields_of(callable);
	const struct builtin_fields *builtin = fields_of(callable);
	const struct type_fields *class =
		is_descriptor ? type_fields(descriptor->type) : class_of(builtin);
	const struct method *method = is_descriptor ? descriptor->method : builtin->method;
	struct ftr_synthetic_function function = { method->name, .traits = BUILTIN_TRAITS };
	char name[MAX_NAME_SIZE], module[MAX_NAME_SIZE];
	OWNED bytes = NULL;

	if (!class) {
		function.module = string_text(builtin->module, &bytes);
		return site_of_function(&function, 0);
	}

	/* The name of a class that is written in C begins with its module's. */
	const char *dot = strrchr(class->name, '.');

	snprintf(name, sizeof(name), "%s.%s", dot ? dot + 1 : class->name, function.name);
	snprintf(module, sizeof(module), "%.*s", dot ? (int)(dot - class->name) : 0, class->name);
	function.name = name;
	function.module = dot ? module : "builtins";
	return site_of_function(&function, 0);
}
