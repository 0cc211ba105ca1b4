#include "events.h"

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
