#include "set_profile.h"

#include "builtins.h"
#include "stack.h"

#define OWN_KEY "ftr.setprofile" /* in an interpreter's dictionary */

static struct object *set_profile(struct object *sys, struct object *function);

struct method set_profile_method = { "setprofile", (void *)set_profile, METH_O, NULL };

static struct object *call_own(struct object *function)
{
	mute_begin();

	struct object *own = py.PyDict_GetItemString(interpreter_dictionary(), OWN_KEY);

	mute_end();
	return py.PyObject_CallFunctionObjArgs(own, function, NULL);
}

static int hold_back(struct object *function, struct object *frame, int what, struct object *value)
{
	OWNED result = call_own(function);

	return result ? 0 : -1;
}

static struct object *set_profile(struct object *sys, struct object *function)
{
	const bool is_reported = stack.top->identity == &set_profile_method;

	/* The profile function is then ftr's, and the program only means to have none of its own.
	 */
	if (is_reported && py.minor < MONITORING_MINOR && function == py._Py_NoneStruct) {
		py.Py_IncRef(function);
		return function;
	}
	mute_begin();

	OWNED earlier = py.PyObject_CallMethod(sys, "getprofile", NULL);
	const bool is_false =
		earlier == py._Py_NoneStruct && function != py._Py_NoneStruct && is_reported;

	py.PyErr_Clear();
	mute_end();

	struct object *result = call_own(function);

	if (result && is_false)
		py.PyEval_SetProfile(hold_back, function);
	return result;
}

void set_profile_replace(void)
{
	struct object *own = py.PySys_GetObject(set_profile_method.name);

	if (!own || type_of(own) != py.PyCFunction_Type)
		return;

	const struct builtin_fields *fields = fields_of(own);
	OWNED replacement =
		py.PyCMethod_New(&set_profile_method, fields->self, fields->module, NULL);

	set_profile_method.doc = fields->method->doc;
	if (!replacement || py.PyDict_SetItemString(interpreter_dictionary(), OWN_KEY, own) ||
	    py.PyObject_SetAttrString(fields->self, set_profile_method.name, replacement))
		py.PyErr_Clear();
}
