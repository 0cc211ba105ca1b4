#include "collector.h"

#include <string.h>

#include "calls.h"
#include "session.h"

#define CALLBACKS_KEY "ftr.callbacks" /* in an interpreter's dictionary: gc.callbacks */

static struct object *on_phase(struct object *self, struct object *const *arguments, ssize_t count);

static struct method collection = { "<garbage collection>", on_phase, METH_FASTCALL, NULL };

/* The callback is itself the built-in that is shown. The phase is "start" or "stop". */
static struct object *on_phase(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();

	OWNED callback = py.PyCMethod_New(&collection, NULL, NULL, NULL);

	if (callback && count && stack.session == session_number &&
	    is_of_type(arguments[0], TYPE_OF_STR)) {
		const bool starts =
			py.PyUnicode_GetLength(arguments[0]) == (ssize_t)strlen("start");

		(starts ? builtin_begin : builtin_end)(frame_current(), callback);
	}

	struct object *none = py.Py_BuildValue("");

	mute_end();
	return none;
}

/* The module is made apart from the import system, so that the program's own import still runs. */
static struct object *make_module(const struct builtin_module *entry)
{
	struct object *made = entry->initialise();

	/* From 3.10 it gives a definition, which is no new reference. */
	if (!made || type_of(made) == py.PyModule_Type)
		return made;

	struct object *module = py.PyModule_New(entry->name);

	if (module)
		py.PyModule_ExecDef(module, made);
	return module;
}

void collector_watch(void)
{
	const struct builtin_module *entry = *py.PyImport_Inittab;

	while (entry->name && strcmp(entry->name, "gc") != 0)
		entry++;

	OWNED module = entry->name ? make_module(entry) : NULL;
	OWNED callbacks = module ? py.PyObject_GetAttrString(module, "callbacks") : NULL;
	OWNED callback = callbacks ? py.PyCMethod_New(&collection, NULL, NULL, NULL) : NULL;

	if (!callback || py.PyList_Append(callbacks, callback) ||
	    py.PyDict_SetItemString(interpreter_dictionary(), CALLBACKS_KEY, callbacks))
		ftr_synthetic_warn(
			"Python's garbage collections are missing: it has no gc.callbacks");
	/* The module and its functions hold each other. */
	if (module)
		py.PyDict_Clear(py.PyModule_GetDict(module));
	py.PyErr_Clear();
}

void collector_unwatch(void)
{
	struct object *callbacks = py.PyDict_GetItemString(interpreter_dictionary(), CALLBACKS_KEY);

	for (ssize_t i = callbacks ? py.PyList_Size(callbacks) : 0; i-- > 0;)
		if (builtin_identity(py.PyList_GetItem(callbacks, i)) == &collection)
			py.Py_DecRef(py.PyObject_CallMethod(callbacks, "pop", "n", i));
}
