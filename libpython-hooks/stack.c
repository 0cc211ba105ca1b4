#include "stack.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "first_arguments.h"
#include "greenlets.h"
#include "sites.h"

#define FIRST_CAPACITY 64

struct suspended_stack {
	const struct frame *innermost;
	size_t count;
	struct open_call calls[];
};

static struct open_call blank;
static pthread_key_t thread_end;

THREAD_LOCAL struct call_stack stack = { &blank, &blank, .first = &blank };

static void free_stack(void *calls)
{
	free(calls);
	tdestroy(stack.suspended, free);
	stack = (struct call_stack){ &blank, &blank, .first = &blank, .session = stack.session };
}

void stack_forget(void)
{
	tdestroy(stack.suspended, free);
	stack.suspended = NULL;
	stack.top = stack.first;
}

static void disown(struct open_call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++)
		calls[i].site = 0;
}

static void disown_suspended(const void *node, VISIT visit, int depth)
{
	struct suspended_stack *suspended = *(struct suspended_stack *const *)node;

	disown(suspended->calls, suspended->count);
}

/* The calls that a child inherits are its parent's, and would add to their totals. */
static void start_child(void)
{
	disown(stack.first + 1, (size_t)(stack.top - stack.first));
	twalk(stack.suspended, disown_suspended);
}

void stack_watch_threads(void)
{
	static bool is_watching;

	if (is_watching)
		return;
	is_watching = true;
	pthread_key_create(&thread_end, free_stack);
	pthread_atfork(NULL, NULL, start_child);
}

bool stack_grow(void)
{
	const size_t depth = (size_t)(stack.top - stack.first);
	const size_t capacity = 2 * depth + FIRST_CAPACITY;
	struct open_call *calls =
		realloc(stack.first == &blank ? NULL : stack.first, capacity * sizeof(*calls));

	if (!calls)
		return false;
	*calls = blank;
	stack = (struct call_stack){ calls + depth, calls + capacity - 1, calls,
				     .suspended = stack.suspended, stack.session };
	pthread_setspecific(thread_end, calls);
	return true;
}

static void record(const struct open_call *call, uint32_t manner)
{
	struct ftr_synthetic_event event = { call->site, .manner = manner };

	if (call->traits & CALL_COROUTINE && !(manner & FTR_SYNTHETIC_EXIT))
		event.coroutine = (struct ftr_synthetic_coroutine){ (uintptr_t)call->frame,
								    (uintptr_t)call->outermost };
	if (call->traits & CALL_OF_CODE && call->traits & FTR_SYNTHETIC_ARGUMENTS &&
	    !(manner & FTR_SYNTHETIC_EXIT))
		values_record(event, first_arguments_again(call));
	else
		ftr_synthetic_record(&event);
}

void stack_resume_top(void)
{
	record(stack.top, FTR_SYNTHETIC_SWITCH);
}

void stack_abandon_top(void)
{
	record(stack.top--, FTR_SYNTHETIC_EXIT | FTR_SYNTHETIC_LATE);
}

void stack_abandon(void)
{
	while (stack.top > stack.first)
		stack_abandon_top();
}

static int by_frame(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct suspended_stack *)left)->innermost;
	const uintptr_t b = (uintptr_t)((const struct suspended_stack *)right)->innermost;

	return (a > b) - (a < b);
}

/* The caller frees it. */
static struct suspended_stack *take_suspended(const struct frame *innermost)
{
	const struct suspended_stack key = { .innermost = innermost };
	struct suspended_stack **node = tfind(&key, &stack.suspended, by_frame);
	struct suspended_stack *found = node ? *node : NULL;

	if (found)
		tdelete(&key, &stack.suspended, by_frame);
	return found;
}

static void suspend(void)
{
	const size_t count = (size_t)(stack.top - stack.first);
	struct suspended_stack *kept =
		count ? malloc(sizeof(*kept) + count * sizeof(*kept->calls)) : NULL;

	if (kept) {
		*kept = (struct suspended_stack){ stack.top->frame, count };
		memcpy(kept->calls, stack.first + 1, count * sizeof(*kept->calls));
		/* A stack that was freed without being unwound may have had this frame. */
		free(take_suspended(kept->innermost));
		if (!tsearch(kept, &stack.suspended, by_frame))
			free(kept);
	}
	while (stack.top > stack.first)
		record(stack.top--, FTR_SYNTHETIC_EXIT | FTR_SYNTHETIC_SWITCH);
}

static bool resume(const struct frame *innermost)
{
	struct suspended_stack *found = take_suspended(innermost);

	if (!found)
		return false;
	suspend();
	for (size_t i = 0; i < found->count && stack_has_room(); i++) {
		*++stack.top = found->calls[i];
		stack_resume_top();
	}
	free(found);
	return true;
}

static bool return_to(const struct frame *frame)
{
	const struct open_call *call = stack.top;

	while (call > stack.first && call->frame != frame)
		call--;
	while (call > stack.first && stack.top > call)
		stack_abandon_top();
	return call > stack.first;
}

/*
 * Some frames are never reported: those for calls from C, and those that an exception passes on its
 * way into the innermost coroutine.
 */
void stack_go_to(struct frame *frame)
{
	if (frame == stack.top->frame ||
	    (frame && frame_caller(frame) == stack.top->frame && stack.top->frame))
		return;
	while (frame && !return_to(frame) && !resume(frame))
		frame = frame_caller(frame);
	/* Another interpreter's frames have no callers either, but they run on the same stack. */
	if (!frame && stack.top->frame && stack.top->state == py.PyThreadState_Get())
		suspend();
	if (stack.suspended)
		greenlets_watch();
}
