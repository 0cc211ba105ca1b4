#include "analysis/read/capabilities.h"

#include <assert.h>

#include "analysis/read/runs.h"
#include "base/text.h"
#include "symbols/demangle/python_names.h"

static bool has_timeline(const struct selection *selection)
{
	return !selection->trace->is_aggregate;
}

static bool has_calls(const struct selection *selection)
{
	vector_each(thread, &selection->threads)
		if (selection->trace->events.items[*thread].blocks.count)
			return true;
	return !selection->has_samples;
}

/* An aggregate has a histogram for each thread and function. */
static bool has_durations(const struct selection *selection)
{
	return has_timeline(selection) ||
	       (!selection->setup && selection->depth == DEPTH_UNLIMITED);
}

/* An aggregate knows a thread's span only as a whole, so no outermost call may be hidden. */
static bool has_thread_spans(const struct selection *selection)
{
	const struct filter_setup *setup = selection->setup;

	if (has_timeline(selection) || !setup)
		return true;
	vector_each(thread, &selection->threads)
		vector_each(path, &selection->trace->events.items[*thread].paths)
			if (!path->parent && path->site < setup->effects.count &&
			    setup->effects.items[path->site].actions & ACTIONS_CONCEAL)
				return false;
	return !(setup->actions & ACTION_FILTER);
}

static bool has_off_cpu(const struct selection *selection)
{
	return !selection->clock.cpu_only;
}

static bool has_whole_paths(const struct selection *selection)
{
	return !selection->trace->aggregate.merged_site;
}

static bool has_waits(const struct selection *selection)
{
	return selection->has_waits;
}

static bool has_errors(const struct selection *selection)
{
	return selection->timeline.compensates && calibration_error(selection->trace) > 0;
}

static bool has_faults(const struct selection *selection)
{
	return fault_counter(selection->trace);
}

static bool has_samples(const struct selection *selection)
{
	return selection->counter;
}

static bool has_event_counts(const struct selection *selection)
{
	return selection->counter &&
	       !(selection->trace->counters.items[selection->counter].flags & COUNTER_IS_TIME);
}

static bool has_syscalls(const struct selection *selection)
{
	vector_each(site, &selection->trace->sites)
		if (site->style == HOOK_SYSCALL)
			return true;
	return false;
}

static bool has_runs(const struct selection *selection)
{
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	return runs.count > 1;
}

static bool has_coroutines(const struct selection *selection)
{
	vector_each(function, &selection->names.functions)
		if (function->is_coroutine)
			return true;
	return false;
}

static bool has_imports(const struct selection *selection)
{
	vector_each(function, &selection->names.functions)
		if (function->python_module && text_starts_with(function->name, IMPORT_PREFIX))
			return true;
	return false;
}

static bool has_short_calls(const struct selection *selection)
{
	for (char *const *word = selection->trace->run->filters; *word; word++)
		if (!strcmp(*word, "-t") || !strcmp(*word, "-C") ||
		    (strstr(*word, "time=") && !strstr(*word, "snapshot")))
			return false;
	return true;
}

/* In the order of their bits. A refusal reads "SUBJECT needs NOUN, and TRACE CAUSE". */
static const struct {
	bool (*is_there)(const struct selection *selection);
	const char *noun, *cause;
} capabilities[] = {
	{ has_timeline, "a timeline",
	  "is an aggregate, which has only sums for each call path; record without --aggregate" },
	{ has_calls, "calls", "has only samples here; try --format svg or pprof" },
	{ has_durations, "the durations of calls",
	  "is an aggregate, with one histogram for each thread and function, so it cannot go with --compensate, --time cpu or any filter but --tid; filter when you record" },
	{ has_thread_spans, "a timeline",
	  "is an aggregate, which cannot time a thread whose outermost calls are filtered; record without --aggregate" },
	{ has_off_cpu, "blocked and preempted time",
	  "is read without them; it cannot go with --time cpu" },
	{ has_whole_paths, "whole call paths",
	  "has merged paths, so only self time is split by waits; see --max-paths" },
	{ has_waits, "context switches", "has none: " },
	{ has_errors, "--compensate and a trace that says what its hooks cost",
	  "lacks one of the two" },
	{ has_faults, "page faults", "has none: record with --faults" },
	{ has_samples, "samples", "has no samples: record with --sample" },
	{ has_event_counts, "samples of an event that is not time",
	  "shows none: see --sample-event, here and in record" },
	{ has_syscalls, "system calls", "has no system calls: record with --syscalls" },
	{ has_runs, "several runs", "has one here: record with --repeat" },
	{ has_coroutines, "Python's coroutines", "has none" },
	{ has_imports, "Python's imports", "has none: record with --python" },
	{ has_short_calls, "every part of each call",
	  "was recorded with -t, -C or time=; give those when reading instead" },
};

unsigned lacking_capabilities(const struct selection *selection, unsigned needs)
{
	unsigned lacking = 0;

	assert(!(needs >> COUNT_OF(capabilities)));
	for (size_t i = 0; i < COUNT_OF(capabilities); i++)
		if (needs & 1U << i && !capabilities[i].is_there(selection))
			lacking |= 1U << i;
	return lacking;
}

bool refuse_lacking(const struct selection *selection, unsigned lacking, const char *subject)
{
	if (!lacking)
		return true;

	const struct trace *trace = selection->trace;
	const int first = __builtin_ctz(lacking);
	const char *detail = 1U << first != CAP_WAITS ? "" :
			     trace_has_waits(trace)   ? "they were left out" :
							trace_why_no_waits(trace);

	return fail("%s needs %s, and %s %s%s", subject, capabilities[first].noun, trace->path,
		    capabilities[first].cause, detail);
}

static bool has_inlined_recursion(const struct trace *trace)
{
	vector_each(thread, &trace->events)
		vector_each(path, &thread->paths)
			if (path->flags & PATH_RECURSIVE &&
			    trace->sites.items[path->site].flags & SITE_INLINED)
				return true;
	return false;
}

bool require_for_request(const struct selection *selection, const struct selection_request *request)
{
	const struct rules *rules = &request->rules;
	const uint32_t actions = rules_actions(rules);
	const struct {
		const char *name;
		bool is_used;
		unsigned needs;
	} uses[] = {
		{ "--time cpu", request->time == TIME_CPU, CAP_WAITS },
		{ "-r", request->range.text, CAP_TIMELINE },
		{ "-t", rules->time, CAP_TIMELINE },
		{ actions & ACTION_WEIGH ? "--weight" : "a condition", rules->tests.count,
		  CAP_TIMELINE },
		{ "a time= trigger", actions & ACTION_TIME, CAP_TIMELINE },
		/* Of the calls on one path, only some may have led to the function. */
		{ "-C", actions & ACTION_CALLER, CAP_TIMELINE },
		{ "turning tracing on or off", rules->starts_off || actions & ACTIONS_TOGGLE,
		  CAP_TIMELINE },
		{ "--no-inline, where recursive calls were inlined,",
		  rules->no_inline && has_inlined_recursion(selection->trace), CAP_TIMELINE },
	};

	for (size_t i = 0; i < COUNT_OF(uses); i++)
		if (uses[i].is_used && !require(selection, uses[i].needs, uses[i].name))
			return false;
	return true;
}
