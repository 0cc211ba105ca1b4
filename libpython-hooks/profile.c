#include <string.h>

#include "calls.h"
#include "events.h"
#include "session.h"
#include "set_profile.h"
#include "threads.h"

/* The PyTrace_ constants that a profile function is given. */
enum {
	TRACE_CALL = 0,
	TRACE_C_CALL = 4, /* a return is below this, and a built-in's end above it */
};

#define PROFILED_KEY "ftr.profiled"
#define OTHER_PROFILER \
	"Python calls are missing from where a thread set its own profiler; before Python 3.12 a thread can have only one"
#define SEARCHED_WORDS 24

static THREAD_LOCAL bool is_setting;
static bool omits_builtins;

/* These are for an interpreter that was running already. */
static size_t hook_word; /* where a thread state has its profile function; 0 at a launch */
static uint64_t newest_thread;

static void adopt_new_threads(void);
static void expect_other_profiler(struct object *builtin);

static int on_event(struct object *self, struct object *object, int what, struct object *value)
{
	struct frame *frame = (struct frame *)object;

	/* A thread's state is made by a built-in, and the thread cannot run before that returns. */
	if (what > TRACE_C_CALL && hook_word)
		adopt_new_threads();
	if (what == TRACE_C_CALL && hook_word)
		expect_other_profiler(value);
	if (what >= TRACE_C_CALL &&
	    (omits_builtins ? builtin_identity(value) != &set_profile_method :
			      !builtin_identity(value)))
		return 0;
	mute_begin();

	const bool is_admitted = session_admits(what == TRACE_CALL);

	if (is_admitted && what < TRACE_C_CALL) {
		OWNED code = py.PyFrame_GetCode(object);

		if (what == TRACE_CALL)
			call_begin(frame, code, AT_UNKNOWN);
		else
			call_end(frame, code, value ? AT_UNKNOWN : AT_EXCEPTION, value);
	} else if (is_admitted) {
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

static profile_hook *hook_of(struct thread_state *state)
{
	return ((profile_hook **)state)[hook_word];
}

/* The list begins with the newest. */
static void adopt_new_threads(void)
{
	struct thread_state *state = py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Get());
	const uint64_t known = newest_thread;

	if (py.PyThreadState_GetID(state) <= known)
		return;

	TRACER_WORK;

	newest_thread = py.PyThreadState_GetID(state);
	is_setting = true;
	for (; state && py.PyThreadState_GetID(state) > known; state = py.PyThreadState_Next(state))
		if (!hook_of(state))
			py._PyEval_SetProfile(state, on_event, NULL);
		else if (hook_of(state) != on_event)
			ftr_synthetic_warn(
				"Python calls are missing: a thread had its own profiler, and before Python 3.12 it can have only one");
	is_setting = false;
}

static int look_for_other_profiler(void *thread)
{
	struct thread_state *state = py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Get());

	while (state && state != thread)
		state = py.PyThreadState_Next(state);
	if (state && hook_of(state) != on_event)
		ftr_synthetic_warn(OTHER_PROFILER);
	return 0;
}

/*
 * An audit hook would tell, but it could never be taken out again. So a built-in that may start a
 * profiler, as sys.setprofile and cProfile's enable do, is followed by a look at the thread.
 */
static void expect_other_profiler(struct object *builtin)
{
	if (!is_c_function(type_of(builtin)))
		return;

	const char *name = ((const struct builtin_fields *)fields_of(builtin))->method->name;

	if (!strcmp(name, "enable") || !strcmp(name, "setprofile"))
		py.Py_AddPendingCall(look_for_other_profiler, py.PyThreadState_Get());
}

static bool start_running(void)
{
	struct thread_state *own = py.PyThreadState_Get();

	py.PyEval_SetProfile(on_event, NULL);
	for (hook_word = SEARCHED_WORDS; hook_word && hook_of(own) != on_event;)
		hook_word--;
	newest_thread = 0;
	if (hook_word)
		adopt_new_threads();
	return hook_word;
}

static bool start(bool is_running)
{
	omits_builtins = ftr_synthetic_options().omits_builtins;
	if (is_running)
		return start_running();
	set_profile_replace();
	profile_thread();
	threads_watch(adopt_thread);
	return true;
}

static void stop(bool is_first)
{
	is_setting = true;
	py.PyEval_SetProfile(NULL, NULL);
	is_setting = false;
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
	ftr_synthetic_warn(OTHER_PROFILER);
}

const struct events profile_events = { start, stop, audit, threads_unwatch };
