/* Callgrind's format, for KCachegrind: self times, and the calls from each source line. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/arcs.h"
#include "export/sums.h"

/* Readers take a function's total from its callers, so the outermost calls need one too. */
#define ROOT_NAME "<program>"
#define UNKNOWN "???"

struct callee {
	uint32_t caller, function;
	uint64_t line, calls, time;
};

struct costs {
	const struct selection *selection;
	struct arcs arcs;
	VECTOR(struct callee) callees;
	size_t runs;
	bool *is_named; /* by function: later mentions need only its number */
};

static void costs_deinit(struct costs *costs)
{
	arcs_deinit(&costs->arcs);
	free(costs->is_named);
	vector_deinit(&costs->callees);
}

static uint64_t location_by_line(void *lines, uint32_t caller, uint32_t site)
{
	const struct trace_call_line *line = (const struct trace_call_line *)lines + site;

	return map_key((uint32_t)line->source + 1, (uint32_t)line->line);
}

static bool add_calls(struct costs *costs)
{
	const struct trace *trace = costs->selection->trace;
	AUTO_FREE struct trace_call_line *lines =
		NEW_ARRAY(struct trace_call_line, trace->sites.count);
	AUTO_RUNS runs;

	vector_each(line, &trace->call_lines)
		lines[line->site] = *line;
	runs_init(&runs, costs->selection);
	costs->runs = runs.count;
	if (!arcs_init(&costs->arcs, &runs, location_by_line, lines))
		return false;
	vector_each(arc, &costs->arcs.all) {
		const struct logical_function *caller =
			&costs->selection->names.functions.items[arc->caller];
		const struct trace_call_line *line = &lines[arc->site];
		/* A line of another file would make readers split the caller in two. */
		const bool is_in_caller =
			arc->caller && arc->site && line->source &&
			!strcmp(trace->sources.items[line->source].path, caller->file);
		/*
		 * Sampled code needs a count, or readers would take its time for the caller's own.
		 */
		const uint64_t calls =
			arc->is_sampled ? arc->figures.samples / runs.count : arc->figures.calls;

		vector_push(&costs->callees,
			    (struct callee){ arc->caller, arc->callee,
					     is_in_caller ? line->line : caller->line, calls,
					     arc->figures.of_chain });
	}
	return true;
}

static int by_caller_and_line(const void *left, const void *right)
{
	const struct callee *a = left, *b = right;

	return COMPARE(a->caller, b->caller)		 ?:
		       COMPARE(a->function, b->function) ?:
							   COMPARE(a->line, b->line);
}

static void join_callees(struct costs *costs)
{
	size_t count = 0;

	vector_sort(&costs->callees, by_caller_and_line);
	vector_each(callee, &costs->callees) {
		if (count && !by_caller_and_line(callee, &costs->callees.items[count - 1])) {
			costs->callees.items[count - 1].calls += callee->calls;
			costs->callees.items[count - 1].time += callee->time;
		} else {
			costs->callees.items[count++] = *callee;
		}
	}
	costs->callees.count = count;
}

static void write_name(const char *prefix, const char *key, uint32_t function, const char *text)
{
	out_format("%s%s=(%" PRIu32 ")", prefix, key, function + 1);
	if (text)
		out_safe(" %s", text[strspn(text, " ")] ? text : UNKNOWN);
	out_text("\n");
}

/* The prefix is "c" for a callee. */
static void write_function(struct costs *costs, const char *prefix, uint32_t number)
{
	const struct logical_function *function = &costs->selection->names.functions.items[number];
	bool is_new = !costs->is_named[number];

	costs->is_named[number] = true;
	write_name(prefix, "ob", number, !is_new ? NULL : number ? function->module : "");
	write_name(prefix, "fl", number, !is_new ? NULL : number ? function->file : "");
	write_name(prefix, "fn", number, !is_new ? NULL : number ? function->label : ROOT_NAME);
}

static void write_costs(struct costs *costs)
{
	const struct names *names = &costs->selection->names;
	size_t next = 0;

	for (uint32_t i = 0; i < names->functions.count; i++) {
		if (!self_of(&costs->arcs.functions, i) &&
		    (next == costs->callees.count || costs->callees.items[next].caller != i))
			continue;
		out_text("\n");
		write_function(costs, "", i);
		out_format("%" PRIu64 " %" PRIu64 "\n", names->functions.items[i].line,
			   self_of(&costs->arcs.functions, i));
		for (; next < costs->callees.count && costs->callees.items[next].caller == i;
		     next++) {
			const struct callee *callee = &costs->callees.items[next];

			if (!callee->calls && !callee->time)
				continue;
			write_function(costs, "c", callee->function);
			/* A call that was only resumed has no count, and needs one likewise. */
			out_format("calls=%" PRIu64 " %" PRIu64 "\n%" PRIu64 " %" PRIu64 "\n",
				   MAX(callee->calls, 1),
				   names->functions.items[callee->function].line, callee->line,
				   callee->time);
		}
	}
}

static void write_heading(const struct costs *costs, const struct export_request *request)
{
	AUTO_SUMS sums = { 0 };
	uint64_t time = 0;

	for (size_t i = 1; i < costs->selection->names.functions.count; i++)
		time += self_of(&costs->arcs.functions, i);
	sums_describe(&sums, costs->selection, request, costs->runs);
	out_format("# callgrind format\nversion: 1\ncreator: ftr " FTR_VERSION "\ncmd: %s\n",
		   sums.title);
	vector_each(caveat, &sums.caveats)
		out_format("desc: Note: %s\n", caveat->text);
	out_format("positions: line\nevent: ns : Time (ns)\nevents: ns\nsummary: %" PRIu64 "\n",
		   time);
}

static bool export_callgrind(const struct selection *selection,
			     const struct export_request *request)
{
	size_t functions = selection->names.functions.count;
	CLEANUP(costs_deinit)
	struct costs costs = { .selection = selection, .is_named = NEW_ARRAY(bool, functions) };

	if (!add_calls(&costs))
		return false;
	join_callees(&costs);
	write_heading(&costs, request);
	write_costs(&costs);
	return true;
}

DEFINE_EXPORT(callgrind, .patterns = { "*.callgrind", "callgrind.out*" },
	      .samples = SAMPLES_OF_TIME, .takes = "no-samples");
