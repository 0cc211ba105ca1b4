#include "view/heading.h"

#include <inttypes.h>

#include "analysis/overhead/overhead.h"
#include "analysis/read/runs.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "output/output.h"
#include "view/snapshot.h"

#define MAX_WORDS_SHOWN 24

char *abridged_command(char *const *words)
{
	char *first[MAX_WORDS_SHOWN + 1] = { 0 };
	size_t count = 0;

	for (; words[count]; count++)
		if (count < MAX_WORDS_SHOWN)
			first[count] = words[count];

	AUTO_FREE char *text = text_command(first);

	if (count <= MAX_WORDS_SHOWN)
		return text_copy(text);
	count -= MAX_WORDS_SHOWN;
	return text_format("%s and %s more word%s", text, count_text(count).text, plural(count));
}

static void print_words(const char *title, char *const *words)
{
	if (!words || !*words)
		return;

	AUTO_FREE char *text = abridged_command(words);

	out_format("# %s: ", title);
	out_printable(text);
	out_text("\n");
}

void print_command(const struct trace *trace)
{
	AUTO_FREE char *command = text_command(trace->run->command);

	out_text("# Command: ");
	out_printable(command);
	out_text("\n");
}

void print_filters(const struct selection *selection)
{
	print_words("Recorded with", selection->trace->run->filters);
	print_words("Shown with", selection->filters);
}

void print_idle_runs(const struct selection *selection)
{
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	if (runs.idle)
		out_format("# Only %s of %s runs had selected calls; the rest do not count.\n",
			   count_text(runs.count).text, count_text(runs.count + runs.idle).text);
}

void print_unused_samples(const struct selection *selection)
{
	if (selection_has_samples(selection))
		out_format("# %s; 'ftr report' and 'ftr annotate' show them.\n",
			   selection->threads.count ? "Samples are left out here" :
						      "There are no calls here, only samples");
}

void print_rare(size_t count, const char *noun)
{
	if (count)
		out_format(
			"# Most runs lack %s %s%s, so the median there is 0; --tid chooses one run.\n",
			count_text(count).text, noun, plural(count));
}

const char *overhead_fate(const struct selection *selection)
{
	return selection->clock.compensates ?
		       "it is taken out, but some stays where a time would fall below zero" :
		       "--compensate takes it out";
}

void print_overhead(const struct selection *selection)
{
	struct overhead overhead = overhead_of(selection);
	uint64_t rest = overhead.span - overhead.tracer;
	const char *scope = trace_has_several_runs(selection->trace) ? " over all runs" : "";

	if (!overhead.is_known)
		return;
	out_format("# Overhead: %s of the recorded time is the tracer's (%s of %s%s); %s.\n",
		   percent_text(overhead.tracer, overhead.span).text,
		   duration_text(overhead.tracer).text, duration_text(overhead.span).text, scope,
		   overhead_fate(selection));
	if (!overhead.is_uncertain)
		return;
	out_format("# Uncertain: that estimate may be off by %s, ",
		   duration_text(overhead.error).text);
	if (overhead.error < rest)
		out_format("or %s of", percent_text(overhead.error, rest).text);
	else
		out_text("as much as all");
	out_format(" the %s that it leaves; trace fewer calls.\n", duration_text(rest).text);
}

void log_trace_caveats(const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	struct overhead overhead = overhead_of(selection);
	AUTO_FREE char *filters = abridged_command(trace->run->filters);

	if (*filters)
		log_message("%s was recorded with %s", trace->path, filters);
	if (overhead.is_uncertain && selection->clock.compensates)
		warning("%s of the recorded time was the tracer's, so what is left may be off by %s in all",
			percent_text(overhead.tracer, overhead.span).text,
			duration_text(overhead.error).text);
	log_caveats(trace, trace->path);
}

void json_overhead(struct json *json, const struct selection *selection)
{
	struct overhead overhead = overhead_of(selection);

	if (!overhead.is_known)
		return;
	json_open(json, "overhead", '{');
	json_number(json, "recorded_ns", overhead.span);
	json_number(json, "tracer_ns", overhead.tracer);
	json_percent(json, "tracer_percent", overhead.tracer, overhead.span);
	json_number(json, "error_ns", overhead.error);
	json_bool(json, "compensated", selection->clock.compensates);
	json_bool(json, "uncertain", overhead.is_uncertain);
	json_close(json, '}');
}

void print_lack_of_sources(const struct trace *trace)
{
	if (trace->locations.count <= 1)
		out_text(
			"# The trace has no source lines: build with -g, or see what 'ftr check' says of its debug file, and record again.\n");
}

char *definition_text(const struct trace *trace, const struct logical_function *function)
{
	const char *file = function->file, *directory = trace->run->directory;

	if (!*file)
		return NULL;
	file = path_within(file, directory) ?: file;

	AUTO_FREE char *place =
		function->line ? text_format("%s:%" PRIu64, file, function->line) : NULL;

	return text_printable(place ?: file);
}

void print_source(const struct trace *trace, const struct logical_function *function)
{
	AUTO_FREE char *source = definition_text(trace, function);

	if (source)
		out_format(" [%s]", source);
}

void json_heading(struct json *json, const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	json_words(json, "command", trace->run->command);
	json_words(json, "recorded_with", trace->run->filters);
	json_words(json, "shown_with", selection->filters);
	json_bool(json, "complete", trace->complete);
	json_number(json, "lost_calls", total_lost(trace->end));
	if (trace->is_aggregate) {
		json_open(json, "aggregate", '{');
		json_number(json, "paths", trace->aggregate.paths);
		json_number(json, "merged_calls", trace->aggregate.merged_calls);
		json_close(json, '}');
	}
	json_snapshot(json, &trace->run->snapshot);
	json_open(json, "warnings", '[');
	for (size_t i = 1; i < trace->notes.count; i++)
		json_string(json, NULL, trace->notes.items[i].text);
	json_close(json, ']');
	json_caveats(json, trace);
}

void json_function(struct json *json, const struct logical_function *function)
{
	json_string(json, "name", function->name);
	json_known_string(json, "file", function->file);
	json_known_number(json, "line", function->line);
	json_known_string(json, "module", function->module);
	if (function->is_open_ended)
		json_bool(json, "end_inferred", true);
	if (!function->folded.count)
		return;
	json_open(json, "folded", '[');
	vector_each(name, &function->folded)
		json_string(json, NULL, *name);
	json_close(json, ']');
}

char *ending_text(uint64_t ending, uint64_t status)
{
	AUTO_FREE char *name = ending == ENDING_SIGNAL ? signal_text((int)status) : NULL;

	switch (ending) {
	case ENDING_EXIT:
		return text_format("exited with status %" PRIu64, status);
	case ENDING_EXEC:
		return text_copy("replaced by exec");
	case ENDING_SIGNAL:
		return text_format("killed by %s", name);
	case ENDING_ABRUPT:
		return text_copy(
			"ended without notice: by a signal, or by an exit or exec that bypassed libc");
	case ENDING_DETACHED:
		return text_copy("unknown: the recording ended first");
	default:
		return text_copy("not seen to end");
	}
}
