#include "api.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftr/synthetic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WARNING_LENGTH 200
#define VERSION_FUNCTION "Py_GetVersion"

struct python py;
THREAD_LOCAL unsigned mute_depth;

static void *find(const void *file, const char *name)
{
	if (file)
		return ftr_synthetic_find(file, name);

	void *address = dlsym(RTLD_DEFAULT, name);

	/* A failed look-up must leave nothing for the program's next dlerror(). */
	if (!address)
		dlerror();
	return address;
}

/* Returns the name of a function that is missing, or NULL. */
static const char *find_functions(const void *file)
{
#define FIND_AS(member, symbol)         \
	py.member = find(file, symbol); \
	if (!py.member)                 \
		return symbol;
#define FIND(result, name, parameters) FIND_AS(name, #name)
#define FIND_RENAMED(result, name, parameters, old) \
	FIND_AS(name, py.minor < MONITORING_MINOR ? #old : #name)
#define FIND_LATER(result, name, parameters, since) \
	if (py.minor >= (since)) {                  \
		FIND_AS(name, #name)                \
	}
#define FIND_OBJECT(name) FIND_AS(name, #name)
	PYTHON_FUNCTIONS(FIND)
	PYTHON_OBJECTS(FIND_OBJECT)
	FIND_OBJECT(PyImport_Inittab)
	LATER_FUNCTIONS(FIND_LATER)
	RENAMED_FUNCTIONS(FIND_RENAMED)
	if (py.minor < MONITORING_MINOR) {
		FIND_OBJECT(_PyEval_SetProfile)
	}
	return NULL;
}

static bool refuse(const char *version, const char *reason, const char *detail)
{
	char text[MAX_WARNING_LENGTH];

	snprintf(text, sizeof(text), "no Python calls from Python %.*s: %s%s",
		 (int)strcspn(version, " "), version, reason, detail);
	ftr_synthetic_warn(text);
	return false;
}

bool api_find(const void *file)
{
	static const char *(*known)(void);
	const char *(*get_version)(void) = find(file, VERSION_FUNCTION);

	if (!get_version)
		return false;

	const char *version = get_version();

	/* The one that is known may have been unloaded. */
	if (known && known != get_version && find(known, VERSION_FUNCTION) == known)
		return refuse(version, "the process has another libpython already", "");
	known = get_version;
	py.minor = strncmp(version, "3.", 2) ? 0 : (int)strtol(version + 2, NULL, 10);
	py.has_gil = !strstr(version, "free-threading");
	if (py.minor < OLDEST_MINOR)
		return refuse(version, "ftr traces CPython 3.9 and later", "");

	const char *missing = find_functions(file);

	return !missing || refuse(version, "it does not export ", missing);
}

void reference_drop(struct object **object)
{
	py.Py_DecRef(*object);
}

const char *string_text(struct object *string, struct object **bytes)
{
	/* A file's name may hold bytes that are not UTF-8. This needs no codec to be loaded. */
	*bytes = string ? py.PyUnicode_AsEncodedString(string, NULL, "surrogateescape") : NULL;
	if (*bytes)
		return py.PyBytes_AsString(*bytes);
	py.PyErr_Clear();
	return NULL;
}

long number_attribute(struct object *object, const char *name)
{
	OWNED number = object ? py.PyObject_GetAttrString(object, name) : NULL;

	return number ? py.PyLong_AsLong(number) : -1;
}

struct tracer_work tracer_work_begin(void)
{
	struct tracer_work work = { .start = ftr_synthetic_clock(), .error_number = errno };

	mute_begin();
	py.PyErr_Fetch(&work.type, &work.value, &work.traceback);
	return work;
}

void tracer_work_end(struct tracer_work *work)
{
	py.PyErr_Restore(work->type, work->value, work->traceback);
	errno = work->error_number;
	if (mute_depth == 1)
		ftr_synthetic_add_overhead(work->start);
	mute_end();
}
