/* Every event on a line of its own, a thread at a time: for grep, awk, and looking into a trace. */
#include <inttypes.h>

#include "analysis/read/marks.h"
#include "export/export.h"
#include "trace/samples.h"
#include "view/values.h"

static const struct {
	enum event_flag flag;
	const char *text;
} flag_texts[] = {
	{ EVENT_RESUMED, " [resumed]" },     { EVENT_INFERRED, " [inferred]" },
	{ EVENT_SUSPENDED, " [suspended]" }, { EVENT_UNFINISHED, " [unfinished]" },
	{ EVENT_CLIPPED, " [clipped]" },
};

static const char *const pause_words[PAUSE_KINDS] = {
	[PAUSE_FOR_RECORDER] = "recorder",
	[PAUSE_IN_TRACER] = "tracer",
	[PAUSE_BLOCKED] = "blocked",
	[PAUSE_PREEMPTED] = "preempted",
};

struct raw {
	const struct selection *selection;
	uint64_t tid;
	VECTOR(uint32_t) stack; /* functions */
	struct sideband_reader samples;
	struct sample sample;
	bool has_sample;
	byte_buffer text;
};

static void begin_line(const struct raw *raw, uint64_t time, const char *kind)
{
	const uint64_t origin = raw->selection->origin;

	/* Only a sample can come before the first event. */
	if (time >= origin)
		out_number(time - origin, 14);
	else
		out_format("%14" PRId64, -(int64_t)(origin - time));
	out_text(" ");
	out_number(raw->tid, 7);
	out_text(kind);
	out_number(raw->stack.count, 5);
	out_text(" ");
}

static const char *label_of(const struct raw *raw, uint32_t function)
{
	return raw->selection->names.functions.items[function].label;
}

static void next_sample(struct raw *raw)
{
	const struct filter_setup *setup = raw->selection->setup;

	do
		raw->has_sample =
			sample_take(&raw->samples, setup ? setup->from : 0, &raw->sample) &&
			(!setup || raw->sample.time <= setup->until);
	while (raw->has_sample && !was_asked_for(raw->selection->trace, raw->sample.counter));
}

static void print_samples(struct raw *raw, uint64_t before)
{
	const struct trace *trace = raw->selection->trace;

	for (; raw->has_sample && raw->sample.time < before && !output.closed; next_sample(raw)) {
		begin_line(raw, raw->sample.time, " sample ");
		out_line("%s at 0x%" PRIx64 ", %s %" PRIu64,
			 label_of(raw,
				  raw->selection->names.by_address[raw->sample.sampled_address]),
			 trace->sampled_addresses.items[raw->sample.sampled_address].address,
			 trace->counters.items[raw->sample.counter].name, raw->sample.weight);
	}
}

static void print_values(struct raw *raw, struct cursor items)
{
	raw->text.count = 0;
	vector_push(&raw->text, '(');
	if (put_arguments(&raw->text, items))
		vector_push(&raw->text, ')');
	else
		raw->text.count = 0;
	put_result(&raw->text, " = ", items);
	out_buffer(&raw->text);
}

static void print_event(struct raw *raw, const struct event *event, struct cursor items)
{
	if (event->flags & EVENT_MARK) {
		AUTO_FREE char *text = mark_text(items);

		begin_line(raw, event->time, " mark   ");
		out_format("%s\n", text);
		return;
	}
	if (event->flags & EVENT_PAUSE) {
		begin_line(raw, event->time, " wait   ");
		out_format("%s for %" PRIu32 " ns\n", pause_words[event_pause_kind(event)],
			   event->paused);
		return;
	}

	uint32_t function = event->site ?: raw->stack.items[--raw->stack.count];

	begin_line(raw, event->time, event->site ? " entry  " : " exit   ");
	out_text(label_of(raw, function));
	if (event->site)
		vector_push(&raw->stack, function);
	if (event->flags & EVENT_ANNOTATED)
		print_values(raw, items);
	for (size_t i = 0; event->flags && i < COUNT_OF(flag_texts); i++)
		if (event->flags & flag_texts[i].flag)
			out_text(flag_texts[i].text);

	const struct coroutine_entry coroutine = coroutine_of(items);

	if (coroutine.task)
		out_format(" [task %" PRIu64 "%s]", coroutine.task,
			   coroutine.is_resumption ? ", resumption" : "");
	out_text("\n");
}

static void print_thread_title(const struct trace *trace, uint32_t thread)
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	out_safe("# Thread %" PRIu64 " (%s) of process %" PRIu64, trace->threads.items[thread].tid,
		 trace->threads.items[thread].name, process->pid);
	if (trace_has_several_runs(trace))
		out_format(", run %" PRIu64, process->run);
	out_text("\n");
}

static void print_thread(const struct selection *selection, uint32_t thread, bool with_samples)
{
	struct trace *trace = selection->trace;
	struct raw raw = { .selection = selection, .tid = trace->threads.items[thread].tid };
	struct selection_reader reader;
	struct event events[EVENT_BATCH];

	print_thread_title(trace, thread);
	sideband_reader_init(&raw.samples, trace, &trace->events.items[thread].samples);
	if (with_samples)
		next_sample(&raw);
	selection_reader_init(&reader, selection, thread, READ_ALL);
	for (size_t count; !output.closed && (count = selection_read(&reader, events));) {
		struct cursor batch =
			cursor_over(reader.annotations.items, reader.annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			print_samples(&raw, event->time);
			print_event(&raw, event, annotations_of(event, &batch));
		}
	}
	print_samples(&raw, UINT64_MAX);
	selection_reader_deinit(&reader);
	sideband_reader_deinit(&raw.samples);
	vector_deinit(&raw.stack);
	vector_deinit(&raw.text);
}

static bool export_raw(const struct selection *selection, const struct export_request *request)
{
	const bool with_samples = selection->counter && !selection_is_retimed(selection);

	print_caveats(selection, ~FILTER_CAVEATS);
	if (selection->counter && selection->has_samples && !with_samples)
		out_text(
			"# Samples are left out, since they are not on the clock of these times.\n");
	out_text("#    TIME (ns)     TID EVENT  DEPTH WHAT\n");
	vector_each(thread, &selection->threads)
		print_thread(selection, *thread, with_samples);
	print_caveats(selection, FILTER_CAVEATS | SUMMARY_CAVEATS | CAVEAT_UNUSED_SAMPLES);
	return true;
}

DEFINE_EXPORT(raw, .patterns = { "*.txt" }, .needs = CAP_TIMELINE, .samples = SAMPLES_OF_ANY_EVENT,
	      .takes = "no-samples");
