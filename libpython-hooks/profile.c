#include <string.h>

#include "calls.h"
#include "events.h"
#include "set_profile.h"
#include "threads.h"

/* The PyTrace_ constants that a profile function is given. */
enum {
	TRACE_CALL = 0,
	TRACE_C_CALL = 4, /* a return is below this, and a built-in's end above it */
};

#define PROFILED_KEY "ftr.profiled"

static THREAD_LOCAL bool is_setting;
static bool omits_builtins;

static int on_event(struct object *self, struct object *object, int what, struct object *value)
{
	struct frame *frame = (struct frame *)object;

	if (what >= TRACE_C_CALL &&
	    (omits_builtins ? builtin_identity(value) != &set_profile_method :
			      !builtin_identity(value)))
		return 0;
	mute_begin();
	if (what < TRACE_C_CALL) {
		OWNED code = py.PyFrame_GetCode(object);

		if (what == TRACE_CALL)
			call_begin(frame, code, AT_UNKNOWN);
		else
			call_end(frame, code, value ? AT_UNKNOWN : AT_EXCEPTION, value);
	} else {
		(what == TRACE_C_CALL ? builtin_begin : builtin_end)(frame, value);
	}
	mute_end();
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
	omits_builtins = ftr_synthetic_options().omits_builtins;
	set_profile_replace();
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
	mute_begin();
	stack_abandon();
	mute_end();
	ftr_synthetic_warn(
		"Python calls are missing from where a thread set its own profiler; before Python 3.12 a thread can have only one");
}

const struct events profile_events = { start, audit, threads_unwatch };
