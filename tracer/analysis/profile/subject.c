#include "analysis/profile/subject.h"

#include <sys/param.h>

#include "analysis/profile/call_times.h"
#include "analysis/read/whole_calls.h"
#include "base/error.h"
#include "filter/nearest.h"

#define OTHER_GROUP 1

bool subject_init(struct grouping *subject, const struct selection *selection, const char *name)
{
	const struct names *names = &selection->names;
	bool found = false;

	*subject = (struct grouping){ .by_function = NEW_ARRAY(uint32_t, names->functions.count) };
	vector_grow(&subject->groups, SUBJECT_GROUP + 1);
	for (size_t i = 1; i < names->functions.count; i++) {
		bool matches = function_is_called(&names->functions.items[i], name);

		subject->by_function[i] = matches ? SUBJECT_GROUP : OTHER_GROUP;
		found |= matches;
	}
	return found || subject_refuse(selection, name);
}

bool *subject_functions(const struct names *names, const char *name)
{
	bool *called = name ? NEW_ARRAY(bool, names->functions.count) : NULL;

	for (size_t i = 1; called && i < names->functions.count; i++)
		called[i] = function_is_called(&names->functions.items[i], name);
	return called;
}

bool subject_refuse(const struct selection *selection, const char *name)
{
	CLEANUP(nearest_deinit) struct nearest nearest = { .typed = name };
	const char *path = selection->trace->path, *longer = NULL;
	const struct trace *trace = selection->trace;

	if (!trace->complete && trace->lack == LACKS_WHAT_IS_TO_COME)
		log_message("%s is still being recorded", path);
	else if (!selection->threads.count && !selection->has_samples && trace->notes.count > 1)
		return fail("%s is empty; the recorder said: %s", path, trace->notes.items[1].text);
	vector_each(function, &selection->names.functions) {
		if (!*function->name)
			continue;
		if (function_is_called(function, name) && !function->is_called)
			return fail(
				"'%s' has no hooks, so %s has no call of it; 'ftr graph --reverse FUNC' shows where it was sampled",
				name, path);
		if (function_is_called(function, name))
			return fail("no call of '%s' is among those selected in %s", name, path);
		nearest_offer(&nearest, function->name);
		if (strcasestr(function->name, name) &&
		    (!longer || strlen(function->name) < strlen(longer)))
			longer = function->name;
	}
	if (longer || nearest.count)
		return fail("no call of '%s' in %s; did you mean '%s'?", name, path,
			    longer ?: nearest.best->name);
	return fail("no call of '%s' in %s; 'ftr report' lists the functions", name, path);
}

static int slowest_first(const void *left, const void *right)
{
	const struct slow_call *a = left, *b = right;

	return COMPARE(b->time, a->time)				 ?:
		       COMPARE(a->thread, b->thread)			 ?:
		       COMPARE(a->start + a->total, b->start + b->total) ?:
		       COMPARE(b->depth, a->depth);
}

static void keep_slowest(struct subject_calls *calls, size_t count)
{
	vector_sort(&calls->slowest, slowest_first);
	for (; calls->slowest.count > count; calls->slowest.count--) {
		free(vector_last(&calls->slowest).path);
		vector_deinit(&vector_last(&calls->slowest).values);
	}
}

static struct slow_call describe(const struct call_place *place, const struct call *call,
				 uint64_t time)
{
	size_t depth = place->caller_count + 1, length = MIN(depth, MAX_PATH);
	uint32_t *path = NEW_ARRAY(uint32_t, length);
	byte_buffer values = { 0 };

	for (size_t i = 0; i + 1 < length; i++)
		path[i] = place->callers[depth - length + i].function;
	path[length - 1] = call->function;
	put_bytes(&values, place->entry_items.at, cursor_left(&place->entry_items));
	put_bytes(&values, place->exit_items.at, cursor_left(&place->exit_items));
	return (struct slow_call){ .start = call->start,
				   .end = call->end,
				   .total = call->total,
				   .self = call->self,
				   .blocked = MIN(call->blocked, call->total),
				   .preempted = MIN(call->preempted,
						    call->total - MIN(call->blocked, call->total)),
				   .values = values,
				   .time = time,
				   .thread = place->thread,
				   .depth = depth,
				   .path = path };
}

static void take_histogram(struct subject_calls *calls, const struct selection *selection,
			   const struct grouping *subject, bool by_self)
{
	CLEANUP(call_time_table_deinit) struct call_time_table table = { 0 };
	AUTO_FREE uint32_t *rows = NEW_ARRAY(uint32_t, selection->trace->sites.count);

	for (size_t site = 0; site < selection->trace->sites.count; site++)
		rows[site] = subject->by_function[selection->names.by_site[site]];
	load_call_times(selection, rows, SUBJECT_GROUP + 1, &table, NULL);
	vector_grow(&table.rows, SUBJECT_GROUP + 1);
	histogram_join(&calls->durations, &table.rows.items[SUBJECT_GROUP]
						   .of[by_self ? FIGURE_SELF : FIGURE_TOTAL]
						   .histogram);
}

struct collecting {
	struct subject_calls *calls;
	const struct subject_request *request;
	const struct grouping *subject;
	uint64_t least; /* a shorter call is not among the slowest */
};

static void collect(void *context, const struct call_place *place, const struct call *call)
{
	struct collecting *collecting = context;
	struct subject_calls *calls = collecting->calls;
	const size_t max_slowest = collecting->request->slowest;
	const uint64_t time = collecting->request->by_self ? call->self : call->total;

	if (collecting->subject->by_function[call->function] != SUBJECT_GROUP)
		return;
	calls->has_switches |= is_stack_switch(call->flags);
	if (call->flags & EVENT_RESUMED)
		return;
	histogram_add(&calls->durations, time, 1);
	if (!max_slowest || time < collecting->least)
		return;
	vector_push(&calls->slowest, describe(place, call, time));
	if (calls->slowest.count == 2 * max_slowest) {
		keep_slowest(calls, max_slowest);
		collecting->least = vector_last(&calls->slowest).time + 1;
	}
}

bool subject_calls_init(struct subject_calls *calls, const struct selection *selection,
			const struct subject_request *request)
{
	CLEANUP(grouping_deinit) struct grouping subject = { 0 };
	struct collecting collecting = { calls, request, .subject = &subject };

	*calls = (struct subject_calls){ 0 };
	if (!subject_init(&subject, selection, request->function))
		return false;
	for (size_t i = 1; i < selection->names.functions.count; i++)
		calls->is_coroutine |= subject.by_function[i] == SUBJECT_GROUP &&
				       selection->names.functions.items[i].is_coroutine;
	if (request->of_coroutines && !calls->is_coroutine)
		return fail("'%s' is no coroutine; leave out --group-by", request->function);
	if (selection->trace->is_aggregate)
		take_histogram(calls, selection, &subject, request->by_self);
	else if (request->of_coroutines)
		visit_coroutines(selection, collect, &collecting);
	else
		visit_calls(selection, request->slowest ? READ_ANNOTATIONS | READ_WAITS : 0,
			    collect, &collecting);
	keep_slowest(calls, request->slowest);
	return calls->durations.count ||
	       fail("no call of '%s' is among those selected", request->function);
}

void subject_calls_deinit(struct subject_calls *calls)
{
	keep_slowest(calls, 0);
	vector_deinit(&calls->slowest);
	histogram_deinit(&calls->durations);
}
