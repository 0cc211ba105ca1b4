#include "calls.h"
#include "events.h"

#define METH_FASTCALL 0x80
/* The last tool number that is not reserved for a kind of tool. cProfile takes 2. */
#define TOOL 4
#define HELD_KEY                                                                                  \
	"ftr.tool" /* in an interpreter's dictionary: sys.monitoring, or None once it is given up \
		    */

/* None is immortal, and shared by all interpreters. */
static struct object *none;
static bool has_finished_before;

static struct object *on_begin(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();
	call_begin(arguments[0]);
	return none;
}

static struct object *on_end(struct object *self, struct object *const *arguments, ssize_t count)
{
	mute_begin();
	call_end(arguments[0]);
	return none;
}

static struct method begin = { "ftr_begin", on_begin, METH_FASTCALL, NULL };
static struct method end = { "ftr_end", on_end, METH_FASTCALL, NULL };

static const struct {
	const char *name;
	struct method *method;
} callbacks[] = {
	{ "PY_START", &begin }, { "PY_RESUME", &begin }, { "PY_THROW", &begin },
	{ "PY_RETURN", &end },	{ "PY_YIELD", &end },	 { "PY_UNWIND", &end },
};

static bool succeeded(struct object *result)
{
	py.Py_DecRef(result);
	return result;
}

/* Sets or clears the callbacks and their events. */
static bool register_callbacks(struct object *monitoring, bool wanted)
{
	OWNED numbers = py.PyObject_GetAttrString(monitoring, "events");
	long all = 0;

	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		long event = number_attribute(numbers, callbacks[i].name);
		OWNED callback =
			wanted ? py.PyCMethod_New(callbacks[i].method, NULL, NULL, NULL) : none;

		if (event <= 0 || !callback ||
		    !succeeded(py.PyObject_CallMethod(monitoring, "register_callback", "ilO", TOOL,
						      event, callback)))
			return false;
		all |= wanted ? event : 0;
	}
	return succeeded(py.PyObject_CallMethod(monitoring, "set_events", "il", TOOL, all));
}

static struct object *interpreter_dictionary(void)
{
	return py.PyInterpreterState_GetDict(py.PyInterpreterState_Get());
}

/* If the first argument is the tool and ftr holds it, sys.monitoring; otherwise NULL. */
static struct object *holder_of(struct object *const *arguments, ssize_t count)
{
	TRACER_WORK;
	struct object *monitoring = py.PyDict_GetItemString(interpreter_dictionary(), HELD_KEY);

	return count && monitoring != none && py.PyLong_AsLong(arguments[0]) == TOOL ? monitoring :
										       NULL;
}

/* Leaves the tool as if it had never been used. */
static void give_way(struct object *monitoring)
{
	TRACER_WORK;

	py.PyDict_SetItemString(interpreter_dictionary(), HELD_KEY, none);
	register_callbacks(monitoring, false);
	succeeded(py.PyObject_CallMethod(monitoring, "free_tool_id", "i", TOOL));
}

/*
 * From 3.14 a tool that is freed loses its events. So ftr holds its own, and these stand in for the
 * module's functions, to show it as free. The first argument is the function that is replaced.
 */

static struct object *take(struct object *own, struct object *const *arguments, ssize_t count)
{
	struct object *monitoring = holder_of(arguments, count);

	if (monitoring) {
		give_way(monitoring);
		events_abandon_calls();
		ftr_synthetic_warn(
			"Python calls are missing: the program took sys.monitoring's tool 4");
	}
	return py.PyObject_Vectorcall(own, arguments, (size_t)count, NULL);
}

static struct object *give_none(struct object *own, struct object *const *arguments, ssize_t count)
{
	return count == 1 && holder_of(arguments, count) ? none : take(own, arguments, count);
}

static struct object *give_zero(struct object *own, struct object *const *arguments, ssize_t count)
{
	return count == 1 && holder_of(arguments, count) ? py.Py_BuildValue("i", 0) :
							   take(own, arguments, count);
}

static struct method stand_ins[] = {
	{ "use_tool_id", take, METH_FASTCALL, NULL },
	{ "register_callback", take, METH_FASTCALL, NULL },
	{ "set_events", take, METH_FASTCALL, NULL },
	{ "set_local_events", take, METH_FASTCALL, NULL },
	{ "get_tool", give_none, METH_FASTCALL, NULL },
	{ "free_tool_id", give_none, METH_FASTCALL, NULL },
	{ "clear_tool_id", give_none, METH_FASTCALL, NULL },
	{ "get_events", give_zero, METH_FASTCALL, NULL },
};

static void hide_tool(struct object *monitoring)
{
	for (size_t i = 0; i < sizeof(stand_ins) / sizeof(*stand_ins); i++) {
		OWNED own = py.PyObject_GetAttrString(monitoring, stand_ins[i].name);
		OWNED stand_in = own ? py.PyCMethod_New(&stand_ins[i], own, NULL, NULL) : NULL;

		/* Not every version has them all. */
		if (!stand_in || py.PyObject_SetAttrString(monitoring, stand_ins[i].name, stand_in))
			py.PyErr_Clear();
	}
	py.PyDict_SetItemString(interpreter_dictionary(), HELD_KEY, monitoring);
}

static bool start(void)
{
	struct object *monitoring = py.PySys_GetObject("monitoring");

	/* 3.12's frozen code is static, and believes that it is still instrumented. */
	if (has_finished_before && py.minor == MONITORING_MINOR)
		ftr_synthetic_warn(
			"Python calls are missing: once initialised again, 3.12 does not report most imports, nor calls in frozen modules");
	none = py.Py_BuildValue("");
	if (!monitoring ||
	    !succeeded(py.PyObject_CallMethod(monitoring, "use_tool_id", "is", TOOL, "ftr")) ||
	    !register_callbacks(monitoring, true))
		return false;
	hide_tool(monitoring);
	return true;
}

static void finish(void)
{
	has_finished_before = true;
}

const struct events monitoring_events = { start, NULL, finish };
