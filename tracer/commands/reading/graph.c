#include "view/graph.h"
#include "commands/reading/reading.h"
#include "view/task_graph.h"

#define DEFAULT_FIELDS (1U << GRAPH_TOTAL | 1U << GRAPH_TOTAL_PERCENT | GRAPH_FAULT_FIELDS)

static const struct choice fields[] = {
	{ "total", GRAPH_TOTAL },
	{ "total-time", GRAPH_TOTAL },
	{ "total-pct", GRAPH_TOTAL_PERCENT },
	{ "total-avg", GRAPH_TOTAL_AVG },
	{ "total-min", GRAPH_TOTAL_MIN },
	{ "total-max", GRAPH_TOTAL_MAX },
	{ "self", GRAPH_SELF },
	{ "self-time", GRAPH_SELF },
	{ "self-pct", GRAPH_SELF_PERCENT },
	{ "total-cpu", GRAPH_ON_CPU },
	{ "total-blocked", GRAPH_BLOCKED },
	{ "total-preempted", GRAPH_PREEMPTED },
	{ "total-faults", GRAPH_TOTAL_FAULTS },
	{ "self-faults", GRAPH_SELF_FAULTS },
	{ "addr", GRAPH_ADDR },
	{ "address", GRAPH_ADDR },
	{ 0 },
};

static const struct choice orders[] = {
	{ "time", ORDER_FIRST_CALL },
	{ "total", ORDER_TOTAL },
	{ "self", ORDER_SELF },
	{ "calls", ORDER_CALLS },
	{ "call", ORDER_CALLS },
	{ "total-faults", ORDER_TOTAL_FAULTS },
	{ "self-faults", ORDER_SELF_FAULTS },
	{ "name", ORDER_NAME },
	{ "func", ORDER_NAME },
	{ 0 },
};

static const struct option_spec specs[] = {
	{ "output-fields", 'f', "LIST",
	  "columns: total, total-pct, self, self-pct,\ntotal-avg, total-min, total-max,\ntotal-cpu, total-blocked, total-preempted,\ntotal-faults, self-faults, addr; all or none;\n+LIST adds to the default: total, total-pct and\nany faults",
	  set_fields, .offset = offsetof(struct graph_style, fields), .choices = fields },
	{ "sort", 's', "KEY",
	  "order siblings by total, self, calls, name,\ntotal-faults, self-faults, or time of first call\n(default: time, or total with --reverse)",
	  set_choice, .offset = offsetof(struct graph_style, order), .choices = orders },
	{ "min-percent", 0, "P%",
	  "fold branches below P% of the time, or of FUNC's\n(default: what fits in 150 lines)",
	  set_percent, .offset = offsetof(struct graph_style, min_percent), .excludes = "all" },
	{ "relative-to", 0, "FUNC", "take the time in FUNC as 100%", set_text,
	  .offset = offsetof(struct graph_style, relative_to) },
	{ "phases", 0, NULL,
	  "with -C, show only its matches, and not the\ncallers that lead to them", set_flag,
	  .offset = offsetof(struct graph_style, phases) },
	{ "reverse", 0, NULL, "go from each function, or from FUNC, up to\nits callers", set_flag,
	  .offset = offsetof(struct graph_style, reverse) },
	{ "merge-recursion", 0, NULL,
	  "count a call of a function that is already\non the path there", set_flag,
	  .offset = offsetof(struct graph_style, merge_recursion) },
	{ "all", 0, NULL, "fold nothing, and use uftrace's layout", set_flag,
	  .offset = offsetof(struct graph_style, all) },
	{ "task", 0, NULL, "show the tree of processes and threads instead", set_flag,
	  .offset = offsetof(struct graph_style, of_tasks), .needs = CAP_THREAD_SPANS,
	  .excludes =
		  "output-fields sort min-percent relative-to phases reverse merge-recursion srcline format weight" },
	{ "srcline", 0, NULL, "show where each function is defined", set_flag,
	  .offset = offsetof(struct graph_style, srcline) },
	{ "format", 0, "FORMAT",
	  "text (default), or json, which folds nothing\nunless it is reversed", set_choice,
	  .offset = offsetof(struct graph_style, format), .choices = text_or_json },
	{ 0 },
};

/* Fields that came by default, or with "all", are left out if the trace cannot fill them. */
static uint32_t fields_asked_for(const struct graph_style *style)
{
	uint64_t all = 0;
	uint32_t asked = style->fields;

	parse_fields(fields, "all", &all);
	if ((asked & DEFAULT_FIELDS) == DEFAULT_FIELDS)
		asked &= asked == all ? 0 : ~DEFAULT_FIELDS;
	return asked | (style->order == ORDER_TOTAL_FAULTS ? 1U << GRAPH_TOTAL_FAULTS : 0) |
	       (style->order == ORDER_SELF_FAULTS ? 1U << GRAPH_SELF_FAULTS : 0);
}

static bool check_fields(const struct graph_style *style, const struct selection *selection)
{
	for (uint32_t asked = fields_asked_for(style); asked; asked &= asked - 1) {
		const struct graph_column *column = &graph_columns[__builtin_ctz(asked)];

		if ((style->reverse || style->merge_recursion) && column->needs & CAP_TIMELINE)
			return fail(
				"%s is of single calls, which a reversed or merged tree has not",
				column->name);
		if (style->reverse && column->needs & CAP_FAULTS)
			return fail("a reversed tree has no page faults");
		/* Without waits the tree is still shown, and its heading says what it lacks. */
		if (!require(selection, column->needs & ~CAP_WAITS, column->name))
			return false;
	}
	return true;
}

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	struct graph_style style = { .fields = DEFAULT_FIELDS,
				     .order = ORDER_UNCHOSEN,
				     .min_percent = -1 };
	const struct option_group groups[] = { { specs, &style },
					       { weight_specs, &reading.wanted.chosen },
					       { sample_specs, &reading.wanted.request },
					       { 0 } };
	CLEANUP(graph_deinit) struct graph graph = { 0 };

	style.function =
		reading_parse(&reading, &graph_command, groups, OPERANDS_OPTIONAL, argc, argv);
	if (style.of_tasks && style.function) {
		log_message("--task cannot go with a function; give it to -F");
		exit(STATUS_USAGE);
	}
	if (graph_gives_all(&style) && !options_exclude("--format json", "min-percent"))
		exit(STATUS_USAGE);
	reading.wanted.request.samples = style.phases  ? SAMPLES_OF_COUNTING :
					 style.reverse ? SAMPLES_OF_TIME :
							 SAMPLES_OF_TIME_OR_FAULTS;
	if (!reading_open(&reading) || !check_fields(&style, &reading.selection))
		return EXIT_FAILURE;
	if (style.of_tasks) {
		reading_begin_output(&reading);
		return print_task_graph(&reading.selection) ? finish_output() : EXIT_FAILURE;
	}
	/* With samples alone, there are no first calls to go by. */
	if (style.order == ORDER_UNCHOSEN)
		style.order = style.reverse || !selection_can(&reading.selection, CAP_CALLS) ?
				      ORDER_TOTAL :
				      ORDER_FIRST_CALL;
	if (!graph_init(&graph, &reading.selection, &style))
		return EXIT_FAILURE;
	reading_begin_output(&reading);
	print_graph(&graph);
	return finish_output();
}

const struct command graph_command = {
	.name = "graph",
	.operands = "[FUNC]",
	.summary = "Show the call tree; or the paths that reach FUNC, and the tree under it",
	.examples = "  ftr graph\n"
		    "  ftr graph -s total --min-percent 5 -f +self\n"
		    "  ftr graph -C parse -C run --phases --relative-to main\n"
		    "  ftr graph -D 3 gc_collect_main\n"
		    "  ftr graph --merge-recursion -s total\n"
		    "  ftr graph --reverse -D 4 malloc\n",
	.run = run,
	.common = "data min-percent all sort depth reverse my-code",
};
