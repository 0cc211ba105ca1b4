#include "calls.h"

#include <stdlib.h>
#include <string.h>

#include "code.h"
#include "first_arguments.h"
#include "imports.h"
#include "thread_names.h"
#include "values.h"

/* These are the same in 3.9 to 3.11. */
#define OP_YIELD_FROM 72
#define OP_YIELD_VALUE 86
#define OP_RESUME 151
#define OP_SIZE 2

static uint64_t key_from_top(const void *callee)
{
	const struct open_call *top = stack.top;

	return site_key(callee, top->frame ? frame_place(top->frame, top->code) : 0);
}

static union callee caller_of_top(void)
{
	return stack.top->frame ? code_callee(stack.top->code) :
				  (union callee){ .traits = CALL_LIBRARY };
}

static union callee called_from_top(union callee callee)
{
	if (stack.top->frame)
		callee.site = ftr_synthetic_call_site(callee.site, caller_of_top().site,
						      frame_line(stack.top->frame));
	return callee;
}

static __attribute__((noinline)) union callee learn_code(struct object *code, bool has_frame)
{
	TRACER_WORK;
	union callee callee = code_callee(code);

	if (!callee.word)
		callee = code_describe(code, has_frame ? py.PyEval_GetGlobals() : NULL,
				       caller_of_top().traits & CALL_LIBRARY);
	return site_cache_add(key_from_top(code), called_from_top(callee));
}

static __attribute__((noinline)) union callee learn_builtin(struct object *callable)
{
	TRACER_WORK;
	const void *identity = builtin_identity(callable);
	union callee callee = site_cache_find(site_key(identity, 0));

	if (!callee.word)
		callee = site_cache_add(site_key(identity, 0), builtin_describe(callable));
	return site_cache_add(key_from_top(identity), called_from_top(callee));
}

/* The instruction that the frame is at tells what a profile function is not told. */
static enum moment find_moment(const struct open_call *call, bool is_exit)
{
	OWNED bytes = call->traits & (CALL_GENERATOR | CALL_COROUTINE) ?
			      py.PyObject_GetAttrString(call->code, "co_code") :
			      NULL;
	const long at = bytes ? frame_offset(call->frame) : -1;
	const long size = bytes ? py.PyBytes_Size(bytes) : 0;

	if (at < 0 || at + OP_SIZE > size)
		return is_exit ? AT_RETURN : AT_START;

	const uint8_t *instruction = (const uint8_t *)py.PyBytes_AsString(bytes) + at;

	if (!is_exit)
		return py.minor == QUALNAME_MINOR && *instruction == OP_RESUME && !instruction[1] ?
			       AT_START :
			       AT_RESUMPTION;
	/* YIELD_FROM steps back, so as to run again. */
	return *instruction == OP_YIELD_VALUE ||
			       (py.minor < QUALNAME_MINOR && at + OP_SIZE < size &&
				instruction[OP_SIZE] == OP_YIELD_FROM) ?
		       AT_YIELD :
		       AT_RETURN;
}

static void enter_top(void)
{
	ftr_synthetic_record(
		&(struct ftr_synthetic_event){ stack.top->site, .actions = stack.top->traits });
}

static void begin_import(struct object *importer)
{
	union callee import;

	{
		TRACER_WORK;

		import = import_describe(importer, caller_of_top().traits & CALL_LIBRARY);
		import = called_from_top(import);
	}
	if (!stack_has_room())
		return;
	push_frameless(NULL, import);
	if (import.traits)
		enter_top();
}

/* A coroutine that is run by a call, as an eager task's is, begins a task of its own. */
static bool is_awaited(void)
{
	const struct open_call *caller = &stack.top[-1];

	return caller->outermost &&
	       !(frame_layout.offset && (uintptr_t)caller->frame->instruction == stack.called_at);
}

/* With -m, the user's code may begin with the packages around __main__. */
static bool begins_script(uint32_t traits)
{
	static bool has_begun;

	return traits & CALL_OF_SCRIPT &&
	       (stack.top == stack.first + 1 || stack.first[1].traits & CALL_RUNS_MODULE) &&
	       !__atomic_exchange_n(&has_begun, true, __ATOMIC_RELAXED);
}

/* A collection may come at any call of the interpreter, and move the stack. So this copies it. */
static void begin_special(enum moment moment)
{
	const struct open_call call = *stack.top;
	struct ftr_synthetic_event event = { call.site, .actions = call.traits };

	moment = moment == AT_UNKNOWN ? find_moment(&call, false) : moment;
	event.manner = moment == AT_RESUMPTION ? FTR_SYNTHETIC_AWAIT : 0;
	if (call.traits & CALL_COROUTINE) {
		stack.top->outermost = is_awaited() ? stack.top[-1].outermost : call.frame;
		event.coroutine =
			(struct ftr_synthetic_coroutine){ (uintptr_t)call.frame,
							  (uintptr_t)stack.top->outermost };
	}
	if (begins_script(call.traits))
		event.manner |= FTR_SYNTHETIC_SCRIPT;
	/* A thread that has greenlets may have many of Python's threads. */
	if (call.traits & CALL_NAMES_THREAD && !stack.suspended)
		thread_names_take(call.code);
	values_record(event, !(call.traits & FTR_SYNTHETIC_ARGUMENTS) ? (struct value_texts){ 0 } :
			     moment == AT_START ? first_arguments_take(&call) :
						  first_arguments_again(&call));
}

static union callee callee_of(struct object *code, bool has_frame)
{
	const union callee callee = site_cache_find(key_from_top(code));

	return callee.word ? callee : learn_code(code, has_frame);
}

static void begin_frameless(const void *identity, union callee callee)
{
	if (!stack_has_room()) {
		ftr_synthetic_enter(0);
		return;
	}
	push_frameless(identity, callee);
	if (callee.traits & CALL_SPECIAL)
		enter_top();
	else
		site_hooks.enter(callee.site);
}

static void end_frameless(struct frame *frame, const void *identity)
{
	if (stack.top->frame != frame)
		stack_go_to(frame);
	if (stack.top->identity == identity)
		site_hooks.leave(stack.top--->site);
}

void call_begin(struct frame *frame, struct object *code, enum moment moment)
{
	struct frame *caller = frame ? frame_caller(frame) : NULL;

	/* Before 3.11, even a frame that is not running has a caller. */
	if (!caller || caller != stack.top->frame || py.minor < QUALNAME_MINOR) {
		const bool has_frame = frame_runs(frame, code);

		stack_go_to(has_frame ? caller : frame_current());
		if (!has_frame) {
			begin_frameless(code, callee_of(code, false));
			return;
		}
	}

	const union callee callee = callee_of(code, true);

	if (callee.traits & CALL_IMPORTER)
		begin_import(code);
	if (!stack_has_room()) {
		ftr_synthetic_enter(0);
		return;
	}
	push_code(frame, code, py.PyThreadState_Get(), callee);
	if (callee.traits & CALL_SPECIAL)
		begin_special(moment);
	else
		site_hooks.enter(callee.site);
}

/* What an asynchronous generator gives its consumer; or NULL for an await. */
static struct object *asynchronous_yield(struct object *value)
{
	return strcmp(type_fields(type_of(value))->name, "async_generator_wrapped_value") ?
		       NULL :
		       *(struct object *const *)fields_of(value);
}

static void end_special(enum moment moment, struct object *value)
{
	const struct open_call call = *stack.top;

	moment = moment == AT_UNKNOWN ? find_moment(&call, true) : moment;

	const bool awaits = call.traits & CALL_COROUTINE && moment == AT_YIELD;

	/* What an await yields is its event loop's business. */
	if (awaits && call.traits & FTR_SYNTHETIC_RESULT)
		value = asynchronous_yield(value);

	values_record((struct ftr_synthetic_event){ call.site,
						    .manner = FTR_SYNTHETIC_EXIT |
							      (awaits ? FTR_SYNTHETIC_AWAIT : 0) },
		      call.traits & FTR_SYNTHETIC_RESULT && (value || !awaits) ?
			      values_of_result(value, moment == AT_EXCEPTION) :
			      (struct value_texts){ 0 });
	if (call.traits & FTR_SYNTHETIC_ARGUMENTS && moment != AT_YIELD)
		first_arguments_forget(&call);
	stack.top--;
	if (call.traits & CALL_IMPORTER && stack.top > stack.first)
		site_hooks.leave(stack.top--->site);
}

/* The end of a call that began before the hooks were set is not recorded. */
void call_end(struct frame *frame, struct object *code, enum moment moment, struct object *value)
{
	if (stack.top->frame != frame)
		stack_go_to(frame_current());
	if (!frame || stack.top->frame != frame || stack.top->code != code) {
		end_frameless(stack.top->frame, code);
		return;
	}
	while (!(stack.top->traits & CALL_OF_CODE))
		stack_abandon_top();
	if (stack.top->traits & CALL_SPECIAL)
		end_special(moment, value);
	else
		site_hooks.leave(stack.top--->site);
}

void builtin_begin(struct frame *frame, struct object *callable)
{
	const void *identity = builtin_identity(callable);

	if (stack.top->frame != frame)
		stack_go_to(frame);

	const union callee callee = site_cache_find(key_from_top(identity));

	begin_frameless(identity, callee.word ? callee : learn_builtin(callable));
}

void builtin_end(struct frame *frame, struct object *callable)
{
	end_frameless(frame, builtin_identity(callable));
}

static void resume_open(struct object *frame_object)
{
	OWNED code = py.PyFrame_GetCode(frame_object);
	OWNED globals = py.PyObject_GetAttrString(frame_object, "f_globals");
	struct frame *frame = frame_of_object(frame_object);
	union callee callee = code_callee(code);

	if (!callee.word)
		callee = code_describe(code, globals, caller_of_top().traits & CALL_LIBRARY);
	/* The import that it does is not on the stack. */
	callee.traits &= ~CALL_IMPORTER;
	push_code(frame, code, py.PyThreadState_Get(), called_from_top(callee));
	if (callee.traits & CALL_COROUTINE)
		stack.top->outermost = stack.top[-1].outermost ?: frame;
	stack_resume_top();
}

void calls_resume_open(bool begins_call)
{
	OWNED frames = py.Py_BuildValue("[]");
	struct object *frame = py.PyEval_GetFrame();

	/* A frame that is running stays alive. */
	for (; frames && frame; begins_call = false) {
		if (!begins_call)
			py.PyList_Append(frames, frame);
		py.Py_DecRef(frame = py.PyFrame_GetBack(frame));
	}
	for (ssize_t i = frames ? py.PyList_Size(frames) : 0; i-- > 0 && stack_has_room();)
		resume_open(py.PyList_GetItem(frames, i));
}
