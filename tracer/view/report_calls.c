#include "view/report_calls.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/runs.h"
#include "base/text.h"
#include "view/heading.h"

#define LONGEST_BAR 40

struct figure {
	const char *name;
	uint64_t ns;
};

struct figures {
	struct figure items[7];
};

static struct figures figures_of(const struct distribution *durations)
{
	return (struct figures){ {
		{ "min", durations->min },
		{ "p50", distribution_percentile(durations, 50) },
		{ "p90", distribution_percentile(durations, 90) },
		{ "p99", distribution_percentile(durations, 99) },
		{ "max", durations->max },
		{ "avg", (uint64_t)MIN(durations->mean + 0.5, (double)INT64_MAX) },
		{ "stdv", distribution_deviation(durations) },
	} };
}

/* To the nanosecond. The times are on the selection's clock, which is the one that -r goes by. */
static char *range_of(const struct selection *selection, const struct slow_call *call)
{
	uint64_t from = call->start - selection->origin, to = from + call->total;

	return text_format("%" PRIu64 ".%03uus~%" PRIu64 ".%03uus", from / 1000,
			   (unsigned)(from % 1000), to / 1000, (unsigned)(to % 1000));
}

static void print_summary(const struct selection *selection, const struct distribution *durations,
			  const struct calls_style *style)
{
	struct figures figures = figures_of(durations);
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	print_command(selection->trace);
	out_format("# %s time of ", style->by_self ? "Self" : "Total");
	out_printable(style->function);
	out_format(": %s call%s", count_text(durations->count).text, plural(durations->count));
	if (runs.count > 1)
		out_format(" in %s runs", count_text(runs.count).text);
	for (size_t i = 0; i < COUNT_OF(figures.items); i++)
		out_format("%s%s %s", i ? ", " : "\n# ", figures.items[i].name,
			   duration_text(figures.items[i].ns).text);
	out_text("\n");
}

static void json_summary(struct json *json, const struct distribution *durations,
			 const struct calls_style *style)
{
	struct figures figures = figures_of(durations);

	json_string(json, "function", style->function);
	json_string(json, "time", style->by_self ? "self" : "total");
	json_number(json, "calls", durations->count);
	for (size_t i = 0; i < COUNT_OF(figures.items); i++) {
		AUTO_FREE char *key = text_format("%s_ns", figures.items[i].name);

		json_number(json, key, figures.items[i].ns);
	}
}

static void print_histogram(struct document *document, const struct distribution *durations)
{
	static const struct column columns[] = {
		{ COLUMN_DURATION, "From", .key = "from_ns" },
		{ COLUMN_DURATION, "To", .key = "to_ns" },
		{ COLUMN_NUMBER, "Calls", .key = "calls" },
		{ COLUMN_SHARE, .title = "Calls %" },
		{ COLUMN_TEXT, .title = "" },
	};
	struct table *table = table_open(document, "bins", columns, COUNT_OF(columns), TABLE_RULED);
	AUTO_FREE bin_list bins = distribution_bins(durations, MAX_HISTOGRAM_BINS);
	uint64_t tallest = 1;

	vector_each(bin, &bins)
		tallest = MAX(tallest, bin->count);
	vector_each(bin, &bins) {
		char bar[LONGEST_BAR + 1] = "";

		/* The bar is rounded up, so that a lone outlier shows. */
		memset(bar, '#',
		       MIN((bin->count * LONGEST_BAR + tallest - 1) / tallest, LONGEST_BAR));
		TABLE_ROW(table, NUMBER_CELL(bin->from), NUMBER_CELL(bin->to),
			  NUMBER_CELL(bin->count), SHARE_CELL(bin->count, durations->count),
			  TEXT_CELL(bar));
	}
	table_close(table);
}

/* Text has the path on a line of its own. */
static void add_path(struct table *table, struct json *json, const struct names *names,
		     const struct slow_call *call)
{
	AUTO_FREE char *line =
		call->depth > MAX_PATH ?
			text_format("      (%s more) > ", count_text(call->depth - MAX_PATH).text) :
			text_copy("      ");

	if (json)
		json_open(json, "path", '[');
	for (size_t i = 0; i < MIN(call->depth, MAX_PATH); i++) {
		const struct logical_function *function = &names->functions.items[call->path[i]];
		AUTO_FREE char *before = line;

		line = text_format("%s%s%s", before, i ? " > " : "", function->label);
		if (json)
			json_string(json, NULL, function->name);
	}
	if (json)
		json_close(json, ']');
	table_add_line(table, line);
}

static void print_slowest(struct document *document, const struct selection *selection,
			  const struct subject_calls *calls)
{
	static const struct column columns[] = {
		{ COLUMN_DURATION, "Total time", .key = "total_ns" },
		{ COLUMN_DURATION, "Self time", .key = "self_ns" },
		{ COLUMN_TEXT, .title = "Options for replay, and call path" },
		{ COLUMN_DURATION, .key = "start_ns" },
		{ COLUMN_NUMBER, .key = "run" },
		{ COLUMN_NUMBER, .key = "tid" },
		{ COLUMN_TEXT, .key = "range" },
		{ COLUMN_NUMBER, .key = "depth" },
	};
	struct table *table =
		table_open(document, "slowest", columns, COUNT_OF(columns), TABLE_RULED);

	vector_each(call, &calls->slowest) {
		const uint64_t tid = selection->trace->threads.items[call->thread].tid;
		AUTO_FREE char *range = range_of(selection, call);
		AUTO_FREE char *options =
			text_format("%s%s--tid %" PRIu64 " -r %s",
				    selection->clock.compensates ? "--compensate " : "",
				    selection->clock.cpu_only ? "--time cpu " : "", tid, range);
		struct json *json = TABLE_ROW(
			table, NUMBER_CELL(call->total), NUMBER_CELL(call->self),
			TEXT_CELL(options), NUMBER_CELL(call->start - selection->origin),
			NUMBER_CELL(trace_thread_process(selection->trace, call->thread)->run),
			NUMBER_CELL(tid), TEXT_CELL(range), NUMBER_CELL(call->depth));

		add_path(table, json, &selection->names, call);
	}
	table_close(table);
}

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style)
{
	struct document document = { .format = style->format };

	if (style->format == FORMAT_TEXT)
		print_summary(selection, &calls->durations, style);
	document_heading(&document, selection, 0);
	if (style->format == FORMAT_JSON)
		json_summary(&document.json, &calls->durations, style);
	if (style->slowest)
		print_slowest(&document, selection, calls);
	else
		print_histogram(&document, &calls->durations);
	document_end(&document);
}
