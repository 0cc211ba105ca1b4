#include <string.h>

#include "calls.h"
#include "events.h"
#include "threads.h"

/* PyTrace_CALL and PyTrace_RETURN. The others are for builtins. */
#define TRACE_CALL 0
#define TRACE_RETURN 3

#define PROFILED_KEY "ftr.profiled"

static THREAD_LOCAL bool is_setting;

static int on_event(struct object *self, struct object *frame, int what, struct object *value)
{
	if (what != TRACE_CALL && what != TRACE_RETURN)
		return 0;
	mute_begin();
	if (what == TRACE_CALL)
		call_begin(frame_code(frame));
	else
		call_end(frame_code(frame));
	return 0;
}

/*
 * This acts only once for each thread state, so that a profiler of the program's is never
 * displaced.
 */
static void profile_thread(void)
{
	if (!events_interpreter_is_traced() ||
	    !events_first_visit(py.PyThreadState_GetDict(), PROFILED_KEY))
		return;
	is_setting = true;
	py.PyEval_SetProfile(on_event, NULL);
	is_setting = false;
}

static void adopt_thread(void)
{
	TRACER_WORK;

	profile_thread();
}

static bool start(void)
{
	profile_thread();
	threads_watch(adopt_thread);
	return true;
}

/* Returns true if the thread had ftr's profile function until now. */
static bool give_way(void)
{
	TRACER_WORK;
	struct object *dictionary = py.PyThreadState_GetDict();

	return !events_first_visit(dictionary, PROFILED_KEY) &&
	       events_first_visit(dictionary, "ftr.gave_way");
}

static void audit(const char *event)
{
	threads_note_gil_held();
	/* A thread may have further states, in other interpreters. */
	if (!strcmp(event, "exec") || !strcmp(event, "import"))
		adopt_thread();
	if (strcmp(event, "sys.setprofile") != 0 || is_setting || !give_way())
		return;
	events_abandon_calls();
	ftr_synthetic_warn(
		"Python calls are missing from where a thread set its own profiler; before Python 3.12 a thread can have only one");
}

const struct events profile_events = { start, audit, threads_unwatch };
