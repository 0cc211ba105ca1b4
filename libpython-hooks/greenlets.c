#include "greenlets.h"

#include "session.h"

static THREAD_LOCAL bool is_told;

/* Unlike the package, this module is not one that a program would put its own in place of. */
static struct object *find_module(void)
{
	struct object *modules = py.PySys_GetObject("modules");

	return modules ? py.PyDict_GetItemString(modules, "greenlet._greenlet") : NULL;
}

static void set_trace(struct object *function)
{
	struct object *module = find_module();

	if (module && function)
		py.Py_DecRef(py.PyObject_CallMethod(module, "settrace", "O", function));
	py.PyErr_Clear();
}

static struct object *on_switch(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();
	is_told = true;
	if (stack.session == session_number)
		stack_go_to(frame_current());
	else
		set_trace(py._Py_NoneStruct);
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

	struct object *module = find_module();
	OWNED theirs = module ? py.PyObject_CallMethod(module, "gettrace", NULL) : NULL;

	/* The program's own function comes first. */
	if (theirs == py._Py_NoneStruct) {
		OWNED ours = py.PyCMethod_New(&method, NULL, NULL, NULL);

		set_trace(ours);
	}
	py.PyErr_Restore(type, value, traceback);
}
