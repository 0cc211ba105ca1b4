#include "events.h"

#include "code.h"
#include "collector.h"
#include "cost.h"
#include "stack.h"

/* These are in an interpreter's dictionary. */
#define TRACED_KEY "ftr.traced"
#define SLOTS_KEY "ftr.slots"

bool events_first_visit(struct object *dictionary, const char *key)
{
	if (!dictionary || py.PyDict_GetItemString(dictionary, key))
		return false;

	OWNED none = py.Py_BuildValue("");

	return !py.PyDict_SetItemString(dictionary, key, none);
}

bool events_interpreter_is_traced(void)
{
	struct object *dictionary = interpreter_dictionary();

	return dictionary && py.PyDict_GetItemString(dictionary, TRACED_KEY);
}

static bool has_slots(struct object *dictionary)
{
	return py.PyDict_GetItemString(dictionary, SLOTS_KEY) ||
	       (code_reserve_slots() && events_first_visit(dictionary, SLOTS_KEY));
}

void events_start(bool is_first, bool is_running)
{
	TRACER_WORK;
	struct object *dictionary = interpreter_dictionary();
	struct cost_probes probes = { 0 };

	if (is_first) {
		py.head = (size_t)number_attribute(py.PyBaseObject_Type, "__basicsize__");
		site_cache_clear();
		frames_learn();
		stack_watch_threads();
		probes = cost_begin();
	}

	const bool is_traced = has_slots(dictionary) &&
			       events_first_visit(dictionary, TRACED_KEY) &&
			       events_of_version()->start(is_running);

	py.PyErr_Clear();
	if (is_first)
		cost_end(&probes);
	if (!is_traced)
		ftr_synthetic_warn(
			"Python calls are missing: another tool had hooked an interpreter");
	else if (!ftr_synthetic_options().omits_builtins)
		collector_watch();
}

void events_stop(void)
{
	const bool is_first = !py.PyDict_DelItemString(interpreter_dictionary(), TRACED_KEY);

	py.PyErr_Clear();
	events_of_version()->stop(is_first);
	if (is_first)
		collector_unwatch();
	py.PyErr_Clear();
}
