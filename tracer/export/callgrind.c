/* Callgrind's format, for KCachegrind: self times, and the calls from each source line. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/arcs.h"
#include "analysis/profile/tree_samples.h"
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
	uint64_t *self; /* by function */
	VECTOR(struct callee) callees;
	size_t runs;
	bool *is_named; /* by function: later mentions need only its number */
};

static void costs_deinit(struct costs *costs)
{
	free(costs->self);
	free(costs->is_named);
	vector_deinit(&costs->callees);
}

/* By site: the first that enters the same function from the same line. The caller frees them. */
static uint32_t *join_sites(const struct selection *selection, const struct trace_call_line *lines)
{
	size_t count = selection->trace->sites.count;
	uint32_t *alike = NEW_ARRAY(uint32_t, count);
	CLEANUP(map_deinit) struct map firsts = { 0 };

	for (uint32_t site = 1; site < count; site++) {
		uint32_t function = selection->names.by_site[site];
		uint64_t key = map_key(function, (uint32_t)lines[site].line);
		uint32_t first = map_get(&firsts, key);

		alike[site] = first && lines[first].source == lines[site].source ? first : site;
		if (!first)
			map_put(&firsts, key, site);
	}
	return alike;
}

static void add_calls(struct costs *costs)
{
	const struct selection *selection = costs->selection;
	const struct trace *trace = selection->trace;
	AUTO_FREE struct trace_call_line *lines =
		NEW_ARRAY(struct trace_call_line, trace->sites.count);
	AUTO_ARCS arcs;

	vector_each(line, &trace->call_lines)
		lines[line->site] = *line;

	AUTO_FREE uint32_t *alike = join_sites(selection, lines);

	arcs_init_medians(&arcs, selection, alike);
	costs->runs = arcs.runs;
	for (size_t i = 1; i < arcs.all.count; i++) {
		const struct arc *arc = &arcs.all.items[i];
		const struct logical_function *caller =
			&selection->names.functions.items[arc->caller];
		const struct trace_call_line *line = &lines[arc->site];
		uint32_t function = selection->names.by_site[arc->site];
		/* A line of another file would make readers split the caller in two. */
		bool is_in_caller = arc->caller && line->source &&
				    !strcmp(trace->sources.items[line->source].path, caller->file);

		costs->self[function] += arc->figures.self;
		vector_push(&costs->callees,
			    (struct callee){ arc->caller, function,
					     is_in_caller ? line->line : caller->line,
					     arc->figures.calls, arc->figures.of_chain });
	}
}

/* One run has too few samples for a median, so each share is the mean of the runs. */
static bool add_samples(struct costs *costs)
{
	struct selection reading = *costs->selection;
	CLEANUP(tree_deinit) struct tree tree;
	AUTO_SHARES shares = { 0 };

	reading.with_waits = reading.has_waits;
	if (!tree_init(&tree, &reading))
		return false;
	tree_gather_samples(&shares, &tree, &reading);
	tree_add_samples(&tree, &shares, &tree, 1);

	AUTO_FREE bool *is_nested = tree_find_recursive(&tree, reading.names.functions.count);

	vector_each(share, &shares.all) {
		uint32_t owner = tree.nodes.items[share->owner].function;
		uint64_t time =
			MIN(share->time / costs->runs, owner ? costs->self[owner] : UINT64_MAX);

		if (!time || share->part == owner)
			continue;
		costs->self[owner] -= owner ? time : 0;
		costs->self[share->part] += time;
		/* With no calls, readers would take the time for the caller's own. */
		vector_push(&costs->callees,
			    (struct callee){
				    owner, share->part, reading.names.functions.items[owner].line,
				    MAX(share->samples / costs->runs, 1),
				    is_nested[tree_find_child(&tree, share->owner, share->part)] ?
					    0 :
					    time });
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
		if (!costs->self[i] &&
		    (next == costs->callees.count || costs->callees.items[next].caller != i))
			continue;
		out_text("\n");
		write_function(costs, "", i);
		out_format("%" PRIu64 " %" PRIu64 "\n", names->functions.items[i].line,
			   costs->self[i]);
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
		time += costs->self[i];
	sums_describe(&sums, costs->selection, request, costs->runs);
	out_format("# callgrind format\nversion: 1\ncreator: ftr " FTR_VERSION "\ncmd: %s\n",
		   sums.title);
	vector_each(caveat, &sums.caveats)
		out_format("desc: Note: %s\n", caveat->text);
	out_format("positions: line\nevent: ns : Time (ns)\nevents: ns\nsummary: %" PRIu64 "\n",
		   time);
}

static bool export_callgrind(struct selection *selection, const struct export_request *request)
{
	size_t functions = selection->names.functions.count;
	CLEANUP(costs_deinit)
	struct costs costs = { .selection = selection,
			       .self = NEW_ARRAY(uint64_t, functions),
			       .is_named = NEW_ARRAY(bool, functions) };

	if (sums_use_samples(request, selection->trace))
		selection_include_samples(selection);
	add_calls(&costs);
	if (sums_use_samples(request, selection->trace) && !add_samples(&costs))
		return false;
	join_callees(&costs);
	write_heading(&costs, request);
	write_costs(&costs);
	return true;
}

DEFINE_EXPORT(callgrind, .patterns = { "*.callgrind", "callgrind.out*" }, .takes = "no-samples");
