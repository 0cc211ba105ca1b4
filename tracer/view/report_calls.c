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

static void print_heading(const struct selection *selection, const struct distribution *durations,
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
	print_filters(selection);
	print_overhead(selection);
	print_caveats(selection->trace);
}

static void print_titles(const char *titles, const char *rule)
{
	out_style(STYLE_BOLD);
	out_text(titles);
	out_style(STYLE_PLAIN);
	out_format("\n%s\n", rule);
}

static void print_histogram(const struct distribution *durations)
{
	AUTO_FREE bin_list bins = distribution_bins(durations, MAX_HISTOGRAM_BINS);
	uint64_t most = 1;

	vector_each(bin, &bins)
		most = MAX(most, bin->count);
	print_titles("        From          To       Calls  Calls %",
		     "  ==========  ==========  ==========  =======");
	vector_each(bin, &bins) {
		out_text("  ");
		out_duration(bin->from);
		out_text("  ");
		out_duration(bin->to);
		out_number(bin->count, 12);
		out_text("  ");
		out_percent(bin->count, durations->count);
		out_text(bin->count ? "  " : "");
		/* Rounded up, so that a lone outlier shows. */
		out_repeat('#', (bin->count * LONGEST_BAR + most - 1) / most);
		out_text("\n");
	}
}

static void print_path(const struct selection *selection, const struct slow_call *call)
{
	out_text("      ");
	if (call->depth > MAX_PATH)
		out_format("(%s more) > ", count_text(call->depth - MAX_PATH).text);
	for (size_t i = 0; i < MIN(call->depth, MAX_PATH); i++) {
		out_text(i ? " > " : "");
		out_text(selection->names.functions.items[call->path[i]].label);
	}
	out_text("\n");
}

static void print_slowest(const struct selection *selection, const struct subject_calls *calls)
{
	print_titles("  Total time   Self time  Options for replay, and call path",
		     "  ==========  ==========  =================================");
	vector_each(call, &calls->slowest) {
		AUTO_FREE char *range = range_of(selection, call);

		out_text("  ");
		out_duration(call->total);
		out_text("  ");
		out_duration(call->self);
		out_format("  %s%s--tid %" PRIu64 " -r %s\n",
			   selection->clock.compensates ? "--compensate " : "",
			   selection->clock.cpu_only ? "--time cpu " : "",
			   selection->trace->threads.items[call->thread].tid, range);
		print_path(selection, call);
	}
}

static void json_histogram(struct json *json, const struct distribution *durations)
{
	AUTO_FREE bin_list bins = distribution_bins(durations, MAX_HISTOGRAM_BINS);

	json_open(json, "bins", '[');
	vector_each(bin, &bins) {
		json_open(json, NULL, '{');
		json_number(json, "from_ns", bin->from);
		json_number(json, "to_ns", bin->to);
		json_number(json, "calls", bin->count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_slow_call(struct json *json, const struct selection *selection,
			   const struct slow_call *call)
{
	AUTO_FREE char *range = range_of(selection, call);

	json_open(json, NULL, '{');
	json_number(json, "total_ns", call->total);
	json_number(json, "self_ns", call->self);
	json_number(json, "start_ns", call->start - selection->origin);
	json_number(json, "run", trace_thread_process(selection->trace, call->thread)->run);
	json_number(json, "tid", selection->trace->threads.items[call->thread].tid);
	json_string(json, "range", range);
	json_number(json, "depth", call->depth);
	json_open(json, "path", '[');
	for (size_t i = 0; i < MIN(call->depth, MAX_PATH); i++)
		json_string(json, NULL, selection->names.functions.items[call->path[i]].name);
	json_close(json, ']');
	json_close(json, '}');
}

static void print_json(const struct selection *selection, const struct subject_calls *calls,
		       const struct calls_style *style)
{
	struct figures figures = figures_of(&calls->durations);
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, selection);
	json_overhead(&json, selection);
	json_string(&json, "function", style->function);
	json_string(&json, "time", style->by_self ? "self" : "total");
	json_number(&json, "calls", calls->durations.count);
	for (size_t i = 0; i < COUNT_OF(figures.items); i++) {
		AUTO_FREE char *key = text_format("%s_ns", figures.items[i].name);

		json_number(&json, key, figures.items[i].ns);
	}
	if (style->slowest) {
		json_open(&json, "slowest", '[');
		vector_each(call, &calls->slowest)
			json_slow_call(&json, selection, call);
		json_close(&json, ']');
	} else {
		json_histogram(&json, &calls->durations);
	}
	json_close(&json, '}');
}

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style)
{
	if (style->format == FORMAT_JSON) {
		print_json(selection, calls, style);
		return;
	}
	print_heading(selection, &calls->durations, style);
	if (style->slowest)
		print_slowest(selection, calls);
	else
		print_histogram(&calls->durations);
}
