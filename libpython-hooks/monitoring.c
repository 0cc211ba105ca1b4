#include <string.h>

#include "calls.h"
#include "events.h"

#define METH_FASTCALL 0x80
/* The last tool number that is not reserved for a kind of tool. cProfile takes 2. */
#define TOOL 4

/* None is immortal, and shared by all interpreters. */
static struct object *none;
static bool has_finished_before;
static THREAD_LOCAL bool is_registering;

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

/* Sets or clears the callbacks. Returns the set of their events, or 0 on failure. */
static long register_callbacks(struct object *monitoring, bool wanted)
{
	OWNED numbers = py.PyObject_GetAttrString(monitoring, "events");
	long all = 0;

	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		long event = number_attribute(numbers, callbacks[i].name);
		OWNED callback =
			wanted ? py.PyCMethod_New(callbacks[i].method, NULL, NULL, NULL) : none;

		is_registering = true;

		bool done = event > 0 && callback &&
			    succeeded(py.PyObject_CallMethod(monitoring, "register_callback", "ilO",
							     TOOL, event, callback));

		is_registering = false;
		if (!done)
			return 0;
		all |= event;
	}
	return all;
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
	    !succeeded(py.PyObject_CallMethod(monitoring, "use_tool_id", "is", TOOL, "ftr")))
		return false;

	long all = register_callbacks(monitoring, true);

	/* Freeing the number leaves the events on, and lets a program that wants it have it. */
	return all &&
	       succeeded(py.PyObject_CallMethod(monitoring, "set_events", "il", TOOL, all)) &&
	       succeeded(py.PyObject_CallMethod(monitoring, "free_tool_id", "i", TOOL));
}

/*
 * Returns true if the program has just claimed ftr's tool number, which is then left clean for it.
 */
static bool give_way(void)
{
	TRACER_WORK;
	struct object *monitoring = py.PySys_GetObject("monitoring");
	OWNED owner = monitoring ? py.PyObject_CallMethod(monitoring, "get_tool", "i", TOOL) : NULL;

	if (!owner || owner == none ||
	    !events_first_visit(py.PyInterpreterState_GetDict(py.PyInterpreterState_Get()),
				"ftr.gave_way"))
		return false;
	register_callbacks(monitoring, false);
	return true;
}

static void audit(const char *event)
{
	if (strcmp(event, "sys.monitoring.register_callback") != 0 || is_registering || !give_way())
		return;
	events_abandon_calls();
	ftr_synthetic_warn("Python calls are missing: the program took sys.monitoring's tool 4");
}

static void finish(void)
{
	has_finished_before = true;
}

const struct events monitoring_events = { start, audit, finish };
