#include "greenlets.h"

#include "stack.h"

static THREAD_LOCAL bool is_told;

static struct object *on_switch(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();
	is_told = true;
	stack_go_to(frame_current());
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

	struct object *modules = py.PySys_GetObject("modules");
	/* Unlike the package, this module is not one that a program would put its own in place of.
	 */
	struct object *module =
		modules ? py.PyDict_GetItemString(modules, "greenlet._greenlet") : NULL;
	OWNED theirs = module ? py.PyObject_CallMethod(module, "gettrace", NULL) : NULL;

	/* The program's own function comes first. */
	if (theirs == py._Py_NoneStruct)
		py.Py_DecRef(py.PyObject_CallMethod(module, "settrace", "N",
						    py.PyCMethod_New(&method, NULL, NULL, NULL)));
	py.PyErr_Restore(type, value, traceback);
}
