#include "builtins.h"

#include <stdio.h>
#include <string.h>

#define MAX_NAME_SIZE 256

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

union callee builtin_describe(struct object *callable)
{
	const bool is_descriptor = type_of(callable) == py.PyMethodDescr_Type;
	const struct descriptor_fields *descriptor = fields_of(callable);
	const struct builtin_fields *builtin = fields_of(callable);
	const struct type_fields *class =
		is_descriptor ? type_fields(descriptor->type) : class_of(builtin);
	struct ftr_synthetic_function function = { builtin_method(callable)->name,
						   .traits = FTR_SYNTHETIC_BUILTIN |
							     FTR_SYNTHETIC_LIBRARY };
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
