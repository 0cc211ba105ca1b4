#include "names.h"

#include <string.h>

#include "code.h"
#include "frames.h"
#include "objects.h"

#define CO_OPTIMIZED 1 /* a function, rather than the body of a class or module */
#define FROZEN "<frozen "

static struct object *qualified_name(struct object *code)
{
	void *given = NULL;

	if (py.minor >= QUALNAME_MINOR)
		return py.PyObject_GetAttrString(code, "co_qualname");
	py.PyUnstable_Code_GetExtra(code, code_slots.qualified_name, &given);
	py.Py_IncRef(given);
	return given ?: py.PyObject_GetAttrString(code, "co_name");
}

static bool is_comprehension(const char *name)
{
	const char *last = strrchr(name, '<');

	return last && name[strlen(name) - 1] == '>' && strcmp(last, "<lambda>") != 0;
}

/*
 * Outer code runs before the code that it defines, so it can give that code the names that the
 * compiler would.
 */
static void qualify_inner_code(struct object *code, const char *name)
{
	bool has_locals =
		number_attribute(code, "co_flags") & CO_OPTIMIZED && !is_comprehension(name);
	OWNED constants = py.PyObject_GetAttrString(code, "co_consts");

	for (ssize_t i = constants ? py.PyTuple_Size(constants) : 0; i-- > 0;) {
		struct object *inner = py.PyTuple_GetItem(constants, i);
		OWNED own = type_of(inner) == py.PyCode_Type ?
				    py.PyObject_GetAttrString(inner, "co_name") :
				    NULL;
		struct object *whole =
			own ? py.PyUnicode_FromFormat("%s.%s%U", name,
						      has_locals ? "<locals>." : "", own) :
			      NULL;

		if (whole && py.PyUnstable_Code_SetExtra(inner, code_slots.qualified_name, whole))
			py.Py_DecRef(whole);
	}
}

/* Whether the object is a function with this code, or a wrapper of one. */
static bool runs_code(struct object *object, struct object *code)
{
	if (!object || type_of(object) != py.PyFunction_Type)
		return false;
	if (py.PyFunction_GetCode(object) == code)
		return true;

	OWNED wrapped = py.PyObject_GetAttrString(object, "__wrapped__");

	py.PyErr_Clear();
	return wrapped && type_of(wrapped) == py.PyFunction_Type &&
	       py.PyFunction_GetCode(wrapped) == code;
}

/* A generated method, such as a dataclass's, does not know its class. Returns NULL if it does. */
static struct object *name_by_class(struct object *code, const char *known)
{
	OWNED name = py.PyObject_GetAttrString(code, "co_name");
	OWNED self = NULL;

	frame_arguments(code, &self, name && number_attribute(code, "co_argcount") > 0);

	struct object *classes = self ? type_fields(type_of(self))->mro : NULL;

	for (ssize_t i = 0; classes && i < py.PyTuple_Size(classes); i++) {
		const struct type_fields *class = type_fields(py.PyTuple_GetItem(classes, i));

		if (class->dictionary &&
		    runs_code(py.PyDict_GetItem(class->dictionary, name), code))
			return strstr(known, class->name) ?
				       NULL :
				       py.PyUnicode_FromFormat("%s.%U", class->name, name);
	}
	return NULL;
}

static const char *global_text(struct object *globals, const char *name, struct object **bytes)
{
	return string_text(globals ? py.PyDict_GetItemString(globals, name) : NULL, bytes);
}

static bool is_frozen(const char *file)
{
	return !strncmp(file, FROZEN, strlen(FROZEN)) && file[strlen(file) - 1] == '>';
}

static const char *module_of(const char *file, struct object *globals, struct object **bytes)
{
	/* Some frozen modules change their names while the interpreter starts. */
	if (is_frozen(file)) {
		file += strlen(FROZEN);
		*bytes = py.PyBytes_FromStringAndSize(file, (ssize_t)strlen(file) - 1);
		return *bytes ? py.PyBytes_AsString(*bytes) : "";
	}

	const char *name = global_text(globals, "__name__", bytes) ?: "";

	/* multiprocessing runs the script again under this name. */
	return strcmp(name, "__mp_main__") ? name : "__main__";
}

struct code_names code_names_of(struct object *code, struct object *globals)
{
	OWNED name = qualified_name(code);
	OWNED file = py.PyObject_GetAttrString(code, "co_filename");
	struct code_names names = { .globals = globals };

	names.name = string_text(name, &names.bytes[0]) ?: "<unknown>";
	names.file = string_text(file, &names.bytes[1]) ?: "";
	names.module = globals ? module_of(names.file, globals, &names.bytes[2]) : "";
	names.is_generated = globals && strchr("<", *names.file) && !is_frozen(names.file);
	if (py.minor < QUALNAME_MINOR && strcmp(names.name, "<module>") != 0)
		qualify_inner_code(code, names.name);

	OWNED better = names.is_generated && frame_runs(frame_current(), code) ?
			       name_by_class(code, names.name) :
			       NULL;

	if (better) {
		names.is_named_by_class = true;
		py.Py_DecRef(names.bytes[0]);
		names.name = string_text(better, &names.bytes[0]) ?: "<unknown>";
	}
	return names;
}

void code_names_deinit(struct code_names *names)
{
	for (size_t i = 0; i < sizeof(names->bytes) / sizeof(*names->bytes); i++)
		py.Py_DecRef(names->bytes[i]);
}

/* Before 3.11, the first package that an interpreter imports shows where the library is. */
static bool is_in_standard_library(const char *path)
{
	struct object *modules = py.PySys_GetObject("modules");
	struct object *first = modules ? py.PyDict_GetItemString(modules, "encodings") : NULL;
	OWNED file = first && py.minor < QUALNAME_MINOR ?
			     py.PyObject_GetAttrString(first, "__file__") :
			     NULL;
	OWNED bytes = NULL;
	const char *folder = string_text(file ?: py.PySys_GetObject("_stdlib_dir"), &bytes);
	const char *end = !folder ? NULL : file ? strstr(folder, "/encodings/") : strchr(folder, 0);

	return end && !strncmp(path, folder, (size_t)(end - folder)) && path[end - folder] == '/';
}

bool code_is_of_library(const struct code_names *names, bool is_caller_library)
{
	OWNED bytes = NULL;
	const char *path =
		names->is_generated ? global_text(names->globals, "__file__", &bytes) : names->file;

	/* The script may be a string too, as with -c. */
	if (!path && !strcmp(names->module, "__main__"))
		return false;
	if (!path || (names->is_generated && !names->is_named_by_class && is_caller_library))
		return is_caller_library;
	return is_frozen(path) || strstr(path, "/site-packages/") ||
	       strstr(path, "/dist-packages/") || is_in_standard_library(path);
}
