#include "set_profile.h"

#include "builtins.h"
#include "stack.h"

#define OWN_KEY "ftr.setprofile" /* in an interpreter's dictionary */

static struct object *set_profile(struct object *sys, struct object *function);

static struct method stand_in = { "setprofile", (void *)set_profile, METH_O, NULL };

static struct object *call_own(struct object *function)
{
	mute_begin();

	struct object *own = py.PyDict_GetItemString(interpreter_dictionary(), OWN_KEY);

	mute_end();
	return py.PyObject_Vectorcall(own, &function, 1, NULL);
}

static int hold_back(struct object *function, struct object *frame, int what, struct object *value)
{
	OWNED result = call_own(function);

	return result ? 0 : -1;
}

static struct object *set_profile(struct object *sys, struct object *function)
{
	mute_begin();

	OWNED earlier = py.PyObject_CallMethod(sys, "getprofile", NULL);
	/* The top is this call only if Python code has made it, which is when the event comes. */
	const bool is_false = earlier == py._Py_NoneStruct && function != py._Py_NoneStruct &&
			      stack.top->identity == &stand_in;

	py.PyErr_Clear();
	mute_end();

	struct object *result = call_own(function);

	if (result && is_false)
		py.PyEval_SetProfile(hold_back, function);
	return result;
}

void set_profile_replace(void)
{
	struct object *own = py.PySys_GetObject(stand_in.name);

	if (!own || type_of(own) != py.PyCFunction_Type)
		return;

	const struct builtin_fields *fields = fields_of(own);
	OWNED replacement = py.PyCMethod_New(&stand_in, fields->self, fields->module, NULL);

	stand_in.doc = fields->method->doc;
	if (!replacement || py.PyDict_SetItemString(interpreter_dictionary(), OWN_KEY, own) ||
	    py.PyObject_SetAttrString(fields->self, stand_in.name, replacement))
		py.PyErr_Clear();
}
