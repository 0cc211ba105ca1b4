#include "view/heading.h"

#include <sys/param.h>

#include "analysis/read/capabilities.h"

static const char *const reasons[SNAPSHOT_REASONS] = { "", "exit", "crash", "trigger", "request" };

static void json_snapshot(struct json *json, const struct trace_snapshot *snapshot)
{
	if (!snapshot->reason)
		return;
	json_open(json, "snapshot", '{');
	json_string(json, "reason",
		    snapshot->reason < SNAPSHOT_REASONS ? reasons[snapshot->reason] : "unknown");
	json_string(json, "cause", snapshot->cause);
	json_number(json, "ring_bytes", snapshot->ring_size);
	json_number(json, "from_ns", snapshot->from);
	json_number(json, "until_ns", snapshot->until);
	json_number(json, "overwritten_calls", snapshot->overwritten);
	if (snapshot->reason == SNAPSHOT_TRIGGER) {
		json_open(json, "call", '{');
		json_string(json, "name", snapshot->function);
		json_number(json, "tid", snapshot->tid);
		json_number(json, "start_ns", snapshot->call_start);
		json_number(json, "duration_ns",
			    snapshot->until - MIN(snapshot->call_start, snapshot->until));
		json_bool(json, "whole", !snapshot->lacks_call_start);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void json_overhead(struct json *json, const struct overhead *overhead, bool is_compensated)
{
	if (!overhead->is_known)
		return;
	json_open(json, "overhead", '{');
	json_number(json, "recorded_ns", overhead->span);
	json_number(json, "tracer_ns", overhead->tracer);
	json_percent(json, "tracer_percent", overhead->tracer, overhead->span);
	json_number(json, "error_ns", overhead->error);
	json_number(json, "cpu_ns", overhead->on_cpu);
	json_number(json, "tracer_cpu_ns", overhead->tracer_on_cpu);
	json_number(json, "preempted_ns", overhead->preempted);
	json_bool(json, "compensated", is_compensated);
	json_bool(json, "uncertain", overhead->is_uncertain);
	json_close(json, '}');
}

void json_heading(struct json *json, const struct selection *selection,
		  const struct overhead *overhead, const caveat_list *caveats)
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
	json_overhead(json, overhead, selection->clock.compensates);
	json_open(json, "caveats", '[');
	vector_each(caveat, caveats)
		json_string(json, NULL, caveat->text);
	json_close(json, ']');
}

size_t document_heading(struct document *document, const struct selection *selection,
			unsigned except)
{
	AUTO_CAVEATS caveats = caveats_of(selection, except);

	if (document->format == FORMAT_CSV) {
		log_caveats(&caveats, selection->trace->path);
	} else if (document->format == FORMAT_JSON) {
		const struct overhead overhead = overhead_of(selection);

		json_open(&document->json, NULL, '{');
		json_heading(&document->json, selection, &overhead, &caveats);
	}
	/* The first sentence on the overhead has its share. */
	vector_each(caveat, &caveats)
		document_caveat(
			document, caveat, "",
			caveat->kind == CAVEAT_OVERHEAD &&
				(caveat == caveats.items || caveat[-1].kind != CAVEAT_OVERHEAD));
	return document_print_heading(document);
}

char *short_command(const struct trace *trace, size_t room)
{
	AUTO_FREE char *command = text_command(trace->run->command);
	char *text = text_printable(command);

	if (text_length(text) <= room)
		return text;
	for (room -= strlen("..."); is_continuation_byte(text[room]);)
		room--;
	memcpy(text + room, "...", sizeof("..."));
	return text;
}

void add_command(struct document *document, const struct trace *trace)
{
	AUTO_FREE char *command = short_command(trace, HEADING_WIDTH - strlen("# Command: "));

	document_title(document, "Command: %s", command);
}

void add_medians(struct document *document, const struct selection *selection, size_t runs,
		 bool has_spreads)
{
	if (!selection_can(selection, CAP_CALLS))
		add_means(document, runs);
	else if (runs > 1)
		document_fact(document, "medians", "Medians of %s runs%s.", count_text(runs).text,
			      has_spreads ? "; half of the runs lie within \u00b1 of each" : "");
}

void add_means(struct document *document, size_t runs)
{
	if (runs > 1)
		document_fact(document, "means", "Means of %s runs.", count_text(runs).text);
}

void add_rare(struct document *document, size_t count, const char *noun)
{
	if (count)
		document_remark(
			document,
			"Most runs lack %s, so the median there is 0; --tid chooses one run.",
			counted(count, noun).text);
}

void add_relative_to(struct document *document, const char *function, uint64_t time)
{
	if (function)
		document_fact(document, "what 100% is", "Relative to %s: 100%% is %s.", function,
			      amount_text(time).text);
}

void json_relative_to(struct json *json, const char *function, uint64_t time)
{
	if (!function)
		return;
	json_open(json, "relative_to", '{');
	json_string(json, "name", function);
	json_amount(json, "total_ns", time);
	json_close(json, '}');
}

void add_error_legend(struct document *document)
{
	document_remark(document,
			"A time with " WITHIN_ERROR_MARK
			" is within the calibration's error: it may be all the tracer's.");
}

void add_lack_of_sources(struct document *document, const struct trace *trace)
{
	if (trace->locations.count <= 1)
		document_fact(
			document, "source lines",
			"The trace has no source lines: build with -g and record again, or see 'ftr check'.");
}

void add_coroutine_legend(struct document *document, bool are_whole)
{
	document_fact(
		document, "coroutines",
		are_whole ?
			"A call lasts from its first entry to its return, awaits included, so calls overlap." :
			"Each resumption of a coroutine is a call here; --group-by coroutine joins them.");
}
