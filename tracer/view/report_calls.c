#include "view/report_calls.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/runs.h"
#include "view/heading.h"
#include "view/values.h"

#define LONGEST_BAR 40

struct statistic {
	const char *name;
	uint64_t ns;
};

/* Those from the least to the greatest come first. */
#define RANKED_FIGURES 5

struct figures {
	struct statistic items[7];
};

static struct figures figures_of(const struct histogram *durations)
{
	return (struct figures){ {
		{ "min", durations->min },
		{ "p50", histogram_percentile(durations, 50) },
		{ "p90", histogram_percentile(durations, 90) },
		{ "p99", histogram_percentile(durations, 99) },
		{ "max", durations->max },
		{ "avg", durations->sum / durations->count +
				 (durations->sum % durations->count * 2 >= durations->count) },
		{ "stdv", histogram_deviation(durations) },
	} };
}

/* To the nanosecond. The times are on the selection's clock, which is the one that -r goes by. */
static char *range_of(const struct selection *selection, const struct slow_call *call)
{
	uint64_t from = call->start - selection->origin, to = call->end - selection->origin;

	return text_format("%" PRIu64 ".%03uus~%" PRIu64 ".%03uus", from / 1000,
			   (unsigned)(from % 1000), to / 1000, (unsigned)(to % 1000));
}

static void add_summary(struct document *document, const struct selection *selection,
			const struct subject_calls *calls, const struct calls_style *style)
{
	struct figures figures = figures_of(&calls->durations);
	AUTO_FREE char *title =
		text_format("%s time of %s: %s", style->calls.by_self ? "Self" : "Total",
			    style->calls.function, counted(calls->durations.count, "call").text);
	AUTO_FREE char *ranks = NULL;
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	if (runs.count > 1)
		text_append(&title, " in %s runs", count_text(runs.count).text);
	for (size_t i = 0; i < COUNT_OF(figures.items); i++)
		text_append(i < RANKED_FIGURES ? &ranks : &title, "%s%s %s", i ? ", " : "",
			    figures.items[i].name, duration_text(figures.items[i].ns).text);
	add_command(document, selection->trace);
	document_title(document, "%s", title);
	document_title(document, "%s", ranks);
	if (calls->is_coroutine && !selection->trace->is_aggregate)
		add_coroutine_legend(document, style->calls.of_coroutines);
	if (calls->has_switches && !style->calls.of_coroutines)
		document_fact(
			document, "switches of stacks",
			"Some calls switched stacks, and count only until then; 'ftr report' has their whole time.");
}

static void json_summary(struct json *json, const struct histogram *durations,
			 const struct calls_style *style)
{
	struct figures figures = figures_of(durations);

	json_string(json, "function", style->calls.function);
	json_string(json, "time", style->calls.by_self ? "self" : "total");
	json_number(json, "calls", durations->count);
	for (size_t i = 0; i < COUNT_OF(figures.items); i++) {
		AUTO_FREE char *key = text_format("%s_ns", figures.items[i].name);

		json_number(json, key, figures.items[i].ns);
	}
}

static void print_histogram(struct document *document, const struct histogram *durations)
{
	struct table *table = table_open(document, "bins", TABLE_RULED);
	AUTO_FREE bin_list bins = histogram_bins(durations, MAX_HISTOGRAM_BINS);
	uint64_t tallest = 1;

	vector_each(bin, &bins)
		tallest = MAX(tallest, bin->count);
	vector_each(bin, &bins) {
		char bar[LONGEST_BAR + 1] = "";

		/* The bar is rounded up, so that a lone outlier shows. */
		memset(bar, '#',
		       MIN((bin->count * LONGEST_BAR + tallest - 1) / tallest, LONGEST_BAR));
		table_row(table);
		table_duration(table, bin->from, "From", "from_ns");
		table_duration(table, bin->to, "To", "to_ns");
		table_number(table, bin->count, "Calls", "calls");
		table_share(table, bin->count, durations->count, "Calls %");
		table_text(table, bar, "");
	}
	table_close(table);
}

/* Text has the path on a line of its own. */
static void add_path(struct table *table, struct json *json, const struct names *names,
		     const struct slow_call *call, bool with_values)
{
	const struct cursor items = cursor_over(call->values.items, call->values.count);
	AUTO_FREE char *values = with_values ? values_text(items) : NULL;
	AUTO_FREE char *line = text_copy("      ");

	if (call->depth > MAX_PATH)
		text_append(&line, "(%s more) > ", count_text(call->depth - MAX_PATH).text);
	json_open(json, "path", '[');
	for (size_t i = 0; i < MIN(call->depth, MAX_PATH); i++) {
		const struct logical_function *function = &names->functions.items[call->path[i]];

		text_append(&line, "%s%s", i ? " > " : "", function->label);
		json_string(json, NULL, data_name(function));
	}
	json_close(json, ']');
	json_values(json, items);
	text_append(&line, "%s", values ?: "");
	table_add_line(table, line);
}

static void add_lock_wait(struct table *table, struct json *json, const struct selection *selection,
			  const struct lock_wait *wait, uint64_t total)
{
	if (!wait)
		return json_null(json, "lock_wait");

	/* The wait is on the recorded clock, and so may have some of the tracer's time. */
	const uint64_t time = MIN(wait->end - wait->start, total);
	AUTO_FREE char *holder = holder_text(selection, wait), *lock = text_printable(wait->lock);
	AUTO_FREE char *line =
		text_format("      waited %s for %s, %s", duration_text(time).text, lock, holder);

	table_add_line(table, line);
	json_open(json, "lock_wait", '{');
	json_string(json, "lock", wait->lock);
	json_number(json, "wait_ns", time);
	json_number(json, "holder_tid", selection->trace->threads.items[wait->holder].tid);
	json_known_string(json, "holder_function",
			  data_name(&selection->names.functions.items[wait->function]));
	json_close(json, '}');
}

static void add_times(struct table *table, const struct slow_call *call, uint64_t fields,
		      bool has_waits)
{
#define TITLE(field, text) (fields & 1U << SLOWEST_##field ? (text) : NULL)
	table_duration(table, call->total, TITLE(TOTAL, "Total time"), "total_ns");
	table_duration(table, call->self, TITLE(SELF, "Self time"), "self_ns");
	if (!has_waits)
		return;
	table_duration(table, call->total - call->blocked - call->preempted, TITLE(CPU, "On CPU"),
		       "total_cpu_ns");
	table_duration(table, call->blocked, TITLE(BLOCKED, "Blocked"), "total_blocked_ns");
	table_duration(table, call->preempted, TITLE(PREEMPTED, "Preempted"), "total_preempted_ns");
}

static void print_slowest(struct document *document, const struct selection *selection,
			  const struct subject_calls *calls, const struct calls_style *style)
{
	struct table *table = table_open(document, "slowest", TABLE_RULED);
	const bool is_whole = !style->calls.of_coroutines;
	CLEANUP(lock_waits_deinit) struct lock_waits waits;

	lock_waits_init(&waits, selection);
	vector_each(call, &calls->slowest) {
		const uint64_t tid = selection->trace->threads.items[call->thread].tid;
		AUTO_FREE char *range = range_of(selection, call);
		AUTO_FREE char *options =
			text_format("%s%s--tid %" PRIu64 " -r %s",
				    selection->timeline.compensates ? "--compensate " : "",
				    selection->clock.cpu_only ? "--time cpu " : "", tid, range);
		struct json *json = table_row(table);

		add_times(table, call, style->fields,
			  is_whole && selection->has_waits && !selection->clock.cpu_only);
		table_text(table, options, "Options for replay, and call path");
		table_duration(table, call->start - selection->origin, NULL, "start_ns");
		table_number(table, trace_thread_process(selection->trace, call->thread)->run, NULL,
			     "run");
		table_number(table, tid, NULL, "tid");
		table_text(table, range, NULL, "range");
		table_number(table, call->depth, NULL, "depth");
		add_path(table, json, &selection->names, call,
			 style->fields & 1U << SLOWEST_VALUES);
		add_lock_wait(table, json, selection,
			      is_whole ? lock_waits_longest(&waits, call->thread, call->start,
							    call->end) :
					 NULL,
			      call->total);
	}
	table_close(table);
}

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style)
{
	struct document document = { .format = style->format };

	add_summary(&document, selection, calls, style);
	document_heading(&document, selection, 0);
	json_summary(document_json(&document), &calls->durations, style);
	if (style->calls.slowest)
		print_slowest(&document, selection, calls, style);
	else
		print_histogram(&document, &calls->durations);
	document_end(&document);
}
