#include "greenlets.h"

#include "session.h"

static THREAD_LOCAL bool is_told;
static THREAD_LOCAL const struct object *our_trace; /* it lives for as long as it is called */

/* Unlike the package, this module is not one that a program would put its own in place of. */
static struct object *find_module(void)
{
	struct object *modules = py.PySys_GetObject("modules");

	return modules ? py.PyDict_GetItemString(modules, "greenlet._greenlet") : NULL;
}

/* The program's own function comes first, and may be calling ours. */
static bool replace_trace(const struct object *old, struct object *new)
{
	struct object *module = find_module();
	OWNED present = module && new ? py.PyObject_CallMethod(module, "gettrace", NULL) : NULL;
	const bool replaces = present && present == old;

	if (replaces)
		py.Py_DecRef(py.PyObject_CallMethod(module, "settrace", "O", new));
	py.PyErr_Clear();
	return replaces;
}

static struct object *on_switch(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();
	is_told = true;
	if (stack.session == session_number)
		stack_go_to(frame_current());
	else
		replace_trace(our_trace, py._Py_NoneStruct);
	is_told = false;

	struct object *none = py.Py_BuildValue("");

	mute_end();
	return none;
}

void greenlets_watch(void)
{
	static struct method method = { "ftr_switch", on_switch, METH_FASTCALL, NULL };
	struct object *type, *value, *traceback;

	if (is_told)
		return;
	py.PyErr_Fetch(&type, &value, &traceback);

	OWNED ours = find_module() ? py.PyCMethod_New(&method, NULL, NULL, NULL) : NULL;

	if (replace_trace(py._Py_NoneStruct, ours))
		our_trace = ours;
	py.PyErr_Restore(type, value, traceback);
}
