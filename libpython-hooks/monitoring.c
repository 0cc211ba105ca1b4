#include "calls.h"
#include "events.h"
#include "session.h"
#include "set_profile.h"

/* The last tool number that is not reserved for a kind of tool. cProfile takes 2. */
#define TOOL 4
/* In an interpreter's dictionary this has sys.monitoring, or None once the tool is given up. */
#define HELD_KEY "ftr.tool"

/* None is immortal, and shared by all interpreters. */
#define none py._Py_NoneStruct

static bool has_finished_before;

/*
 * The hooks' fast paths call nothing of the interpreter's, so they need not mute the thread. This
 * is the current frame if they can tell it, or else NULL. In another interpreter than that of the
 * innermost call, it is that call's frame.
 */
static inline struct frame *frame_over(const struct open_call *top)
{
	return frame_layout.offset && top->frame &&
			       stack.session == __atomic_load_n(&session_number, __ATOMIC_RELAXED) ?
		       frame_of_state(top->state) :
		       NULL;
}

static inline bool find_plain_callee(const void *identity, union callee *callee)
{
	*callee = site_cache_find(site_key(identity, (uintptr_t)stack.top->frame->instruction));
	return (callee->traits & (CALL_KNOWN | CALL_SPECIAL)) == CALL_KNOWN &&
	       stack.top < stack.last;
}

static __attribute__((noinline)) struct object *begin_slowly(struct object *code,
							     enum moment moment)
{
	mute_begin();
	if (session_admits(true))
		call_begin(frame_current(), code, moment);
	mute_end();
	return none;
}

static inline struct object *begin(struct object *code, enum moment moment)
{
	const struct open_call *top = stack.top;
	struct frame *frame = frame_over(top);
	const struct frame *caller = frame ? frame->previous : NULL;
	union callee callee;

	if (!caller || (caller != top->frame && caller->previous != top->frame) ||
	    !find_plain_callee(code, &callee))
		return begin_slowly(code, moment);
	push_code(frame, code, top->state, callee);
	site_hooks.enter(callee.site);
	return none;
}

static __attribute__((noinline)) struct object *end_slowly(struct object *const *arguments,
							   enum moment moment)
{
	mute_begin();
	if (session_admits(false))
		call_end(frame_current(), arguments[0], moment, arguments[2]);
	mute_end();
	return none;
}

/* The arguments are the code, an offset and a value. */
static inline struct object *end(struct object *const *arguments, enum moment moment)
{
	const struct open_call *top = stack.top;

	if ((top->traits & (CALL_OF_CODE | CALL_SPECIAL)) != CALL_OF_CODE ||
	    top->code != arguments[0] || frame_over(top) != top->frame)
		return end_slowly(arguments, moment);
	stack.top--;
	site_hooks.leave(top->site);
	return none;
}

static __attribute__((noinline)) struct object *builtin_slowly(void (*take)(struct frame *,
									    struct object *),
							       struct object *callable)
{
	mute_begin();
	if (session_admits(false))
		take(frame_current(), callable);
	mute_end();
	return none;
}

static inline bool is_in_top_frame(const struct object *code)
{
	return stack.top->code == code && frame_over(stack.top) == stack.top->frame;
}

#define CALLBACK(name)                                                                   \
	static struct object *name(struct object *self, struct object *const *arguments, \
				   ssize_t count)

/* Any call may be of a built-in the next time, so this never asks not to be told again. */
CALLBACK(on_call)
{
	const void *identity = builtin_identity(arguments[2]);
	union callee callee;

	if (!identity && stack.top->traits & CALL_COROUTINE && frame_over(stack.top))
		stack.called_at = (uintptr_t)stack.top->frame->instruction;
	if (!identity)
		return none;
	if (!is_in_top_frame(arguments[0]) || !find_plain_callee(identity, &callee))
		return builtin_slowly(builtin_begin, arguments[2]);
	push_frameless(identity, callee);
	site_hooks.enter(callee.site);
	return none;
}

CALLBACK(on_return_from_c)
{
	const void *identity = builtin_identity(arguments[2]);

	if (!identity)
		return none;
	if (stack.top->identity != identity || !is_in_top_frame(arguments[0]))
		return builtin_slowly(builtin_end, arguments[2]);
	site_hooks.leave(stack.top--->site);
	return none;
}

// clang-format off
CALLBACK(on_start) { return begin(arguments[0], AT_START); }
CALLBACK(on_resume) { return begin(arguments[0], AT_RESUMPTION); }
CALLBACK(on_return) { return end(arguments, AT_RETURN); }
CALLBACK(on_yield) { return end(arguments, AT_YIELD); }
CALLBACK(on_unwind) { return end(arguments, AT_EXCEPTION); }
// clang-format on

/* Each has its event's name. The last ones are for built-ins. */
#define BUILTIN_CALLBACKS 3
static struct method callbacks[] = {
	{ "PY_START", on_start, METH_FASTCALL, NULL },
	{ "PY_RESUME", on_resume, METH_FASTCALL, NULL },
	{ "PY_THROW", on_resume, METH_FASTCALL, NULL },
	{ "PY_RETURN", on_return, METH_FASTCALL, NULL },
	{ "PY_YIELD", on_yield, METH_FASTCALL, NULL },
	{ "PY_UNWIND", on_unwind, METH_FASTCALL, NULL },
	{ "CALL", on_call, METH_FASTCALL, NULL },
	{ "C_RETURN", on_return_from_c, METH_FASTCALL, NULL },
	{ "C_RAISE", on_return_from_c, METH_FASTCALL, NULL },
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
	const size_t count =
		sizeof(callbacks) / sizeof(*callbacks) -
		(wanted && ftr_synthetic_options().omits_builtins ? BUILTIN_CALLBACKS : 0);
	long all = 0;

	for (size_t i = 0; i < count; i++) {
		long event = number_attribute(numbers, callbacks[i].name);
		OWNED callback = wanted ? py.PyCMethod_New(&callbacks[i], NULL, NULL, NULL) : none;

		if (event <= 0 || !callback ||
		    !succeeded(py.PyObject_CallMethod(monitoring, "register_callback", "ilO", TOOL,
						      event, callback)))
			return false;
		all |= wanted ? event : 0;
	}
	return succeeded(py.PyObject_CallMethod(monitoring, "set_events", "il", TOOL, all));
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
	stack_abandon();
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
	OWNED name = py.PyObject_GetAttrString(monitoring, "__name__");

	for (size_t i = 0; i < sizeof(stand_ins) / sizeof(*stand_ins); i++) {
		OWNED own = py.PyObject_GetAttrString(monitoring, stand_ins[i].name);
		OWNED stand_in = own ? py.PyCMethod_New(&stand_ins[i], own, name, NULL) : NULL;

		/* Not every version has them all. */
		if (!stand_in || py.PyObject_SetAttrString(monitoring, stand_ins[i].name, stand_in))
			py.PyErr_Clear();
	}
	py.PyDict_SetItemString(interpreter_dictionary(), HELD_KEY, monitoring);
}

static bool start(bool is_running)
{
	struct object *monitoring = py.PySys_GetObject("monitoring");

	/* 3.12's frozen code is static, and believes that it is still instrumented. */
	if (has_finished_before && py.minor == MONITORING_MINOR)
		ftr_synthetic_warn(
			"Python calls are missing: once initialised again, 3.12 does not report most imports, nor calls in frozen modules");
	if (!monitoring ||
	    !succeeded(py.PyObject_CallMethod(monitoring, "use_tool_id", "is", TOOL, "ftr")) ||
	    !register_callbacks(monitoring, true))
		return false;
	hide_tool(monitoring);
	if (!ftr_synthetic_options().omits_builtins && !is_running)
		set_profile_replace();
	return true;
}

static void stop(bool is_first)
{
	struct object *held = py.PyDict_GetItemString(interpreter_dictionary(), HELD_KEY);
	struct object *monitoring = py.PySys_GetObject("monitoring");

	if (!is_first || !held || !monitoring)
		return;
	for (size_t i = 0; i < sizeof(stand_ins) / sizeof(*stand_ins); i++) {
		OWNED function = py.PyObject_GetAttrString(monitoring, stand_ins[i].name);

		if (function && builtin_identity(function) == &stand_ins[i])
			py.PyObject_SetAttrString(
				monitoring, stand_ins[i].name,
				((const struct builtin_fields *)fields_of(function))->self);
		py.PyErr_Clear();
	}
	if (held != none)
		give_way(held);
}

static void finish(void)
{
	has_finished_before = true;
}

const struct events monitoring_events = { start, stop, NULL, finish };
