#include "trace/merge/merge_thread.h"

#include <sys/param.h>

#include "base/units.h"
#include "trace/annotation.h"
#include "trace/encoder.h"
#include "trace/path_blocks.h"
#include "trace/reader.h"
#include "trace/samples.h"
#include "trace/waits.h"

static uint32_t new_site(struct merge_input *input, uint64_t site)
{
	uint32_t *number = &input->numbers.sites[MIN(site, input->trace->sites.count - 1)];

	if (site && !*number)
		*number = merged_tables_add(input->tables, BLOCK_SITES, &(struct trace_site){ 0 });
	return *number;
}

/* Copies the annotations of one event. */
static void copy_annotations(struct merge_input *input, struct cursor items, byte_buffer *to)
{
	const size_t start = begin_counted(to);

	for (struct annotation item; cursor_left(&items) && annotation_take(&items, &item);) {
		const size_t before = to->count;

		if (item.kind == ANNOTATION_CALLERS) {
			vector_push(to, ANNOTATION_CALLERS);

			const size_t sites = begin_counted(to);

			while (cursor_left(&item.bytes))
				put_varint(to, new_site(input, take_varint(&item.bytes)));
			end_counted(to, sites);
		} else {
			annotation_put(to, item.kind, item.bytes.at, cursor_left(&item.bytes));
		}
		/* New numbers can be longer, and a reader would take the excess for damage. */
		if (to->count - start > MAX_ANNOTATION_BYTES)
			to->count = before;
	}
	end_counted(to, start);
}

static void copy_events(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	struct trace_writer *writer = input->tables->writer;
	CLEANUP(reader_deinit) struct reader reader;
	CLEANUP(encoder_deinit) struct encoder encoder;
	AUTO_FREE byte_buffer old_items = { 0 };
	AUTO_FREE byte_buffer new_items = { 0 };
	struct event events[EVENT_BATCH];

	reader_init(&reader, input->trace, thread, DEPTH_UNLIMITED);
	reader.annotations = &old_items;
	reader.with_tracer_work = reader.with_marks = true;
	encoder_init(&encoder, writer, new_thread);
	for (size_t count; !writer->error && (count = reader_next(&reader, events));) {
		struct cursor items = cursor_over(old_items.items, old_items.count);

		new_items.count = 0;
		for (struct event *event = events; event < events + count; event++) {
			event->time += input->shift;
			if (event->flags & EVENT_MARK) {
				struct cursor text = take_counted(&items);

				put_counted(&new_items, text.at, cursor_left(&text));
			}
			if (event->flags & EVENT_PAUSE)
				continue;
			event->site = new_site(input, event->site);
			if (event->flags & EVENT_ANNOTATED)
				copy_annotations(input, take_counted(&items), &new_items);
		}
		items = cursor_over(new_items.items, new_items.count);
		encoder_add(&encoder, events, count, &items, ENCODER_BLOCK_EVENTS);
	}
	encoder_flush(&encoder);
}

static void copy_waits(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	CLEANUP(sideband_reader_deinit) struct sideband_reader reader;
	CLEANUP(sideband_encoder_deinit) struct sideband_encoder encoder = { 0 };

	sideband_reader_init(&reader, input->trace, &input->trace->events.items[thread].waits);
	for (struct wait wait; wait_take(&reader, 0, &wait);) {
		wait.start += input->shift;
		wait.end += input->shift;
		wait_put(&encoder, wait);
		if (sideband_encoder_is_full(&encoder))
			sideband_encoder_flush(&encoder, input->tables->writer, BLOCK_WAITS,
					       new_thread);
	}
	sideband_encoder_flush(&encoder, input->tables->writer, BLOCK_WAITS, new_thread);
}

static void copy_samples(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	CLEANUP(sideband_reader_deinit) struct sideband_reader reader;
	CLEANUP(sideband_encoder_deinit) struct sideband_encoder encoder = { 0 };

	sideband_reader_init(&reader, input->trace, &input->trace->events.items[thread].samples);
	for (struct sample sample; sample_take(&reader, 0, &sample);) {
		sample.time += input->shift;
		sample.sampled_address = input->numbers.sampled_addresses[sample.sampled_address];
		sample.counter = input->numbers.counters[sample.counter];
		sample_put(&encoder, sample);
		if (sideband_encoder_is_full(&encoder))
			sideband_encoder_flush(&encoder, input->tables->writer, BLOCK_SAMPLES,
					       new_thread);
	}
	sideband_encoder_flush(&encoder, input->tables->writer, BLOCK_SAMPLES, new_thread);
}

static void copy_paths(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	const struct trace *trace = input->trace;
	const struct thread_events *old = &trace->events.items[thread];
	const uint64_t unit = trace->time_unit;
	struct cursor bytes = cursor_over(old->histograms.items, old->histograms.count);
	CLEANUP(stored_histograms_deinit) struct stored_histograms stored = { 0 };
	struct path_encoder encoder = {
		.writer = input->tables->writer,
		.summary = { .thread = new_thread,
			     .first_time = (old->path_span.first_time * unit + input->shift) >>
					   TRACE_TIME_SHIFT,
			     .last_time = (old->path_span.last_time * unit + input->shift) >>
					  TRACE_TIME_SHIFT }
	};

	for (uint32_t i = 0; i < old->paths.count; i++) {
		struct path path = old->paths.items[i];

		path.site = new_site(input, path.site);
		path_encoder_add(&encoder, i, &path);
	}
	vector_each(old_sum, &old->path_samples) {
		struct path_samples sum = *old_sum;

		sum.sampled_address = input->numbers.sampled_addresses[sum.sampled_address];
		path_encoder_add_samples(&encoder, &sum);
	}
	while (stored_histograms_take(trace, &bytes, &stored)) {
		stored.site = new_site(input, stored.site);
		path_encoder_add_histograms(&encoder, &stored);
	}
	path_encoder_finish(&encoder);
}

static struct site_identity describe_site(void *context, uint32_t site)
{
	const struct trace *trace = context;

	return site_identity_of(&trace->sites.items[site], trace_site_function(trace, site));
}

static void count_paths(struct path_counter *counter, struct merge_input *input, uint32_t thread)
{
	CLEANUP(reader_deinit) struct reader reader;
	CLEANUP(sideband_reader_deinit) struct sideband_reader waits, samples;
	struct event events[EVENT_BATCH];
	size_t max_paths = DEFAULT_MAX_PATHS;
	struct sample sample;
	struct wait wait;

	reader_init(&reader, input->trace, thread, DEPTH_UNLIMITED);
	reader.with_tracer_work = true;
	sideband_reader_init(&waits, input->trace, &input->trace->events.items[thread].waits);
	sideband_reader_init(&samples, input->trace, &input->trace->events.items[thread].samples);

	const uint64_t interrupt_ns = counter->sites.costs[HOOK_INTERRUPT].whole / PS_PER_NS;
	bool has_wait = wait_take(&waits, 0, &wait), has_sample = sample_take(&samples, 0, &sample);

	for (size_t count; (count = reader_next(&reader, events));) {
		for (; has_wait && wait.start < events[count - 1].time;
		     has_wait = wait_take(&waits, 0, &wait))
			path_counter_add_wait(counter, wait);
		for (; has_sample && sample.time < events[count - 1].time;
		     has_sample = sample_take(&samples, 0, &sample)) {
			sample.sampled_address =
				input->numbers.sampled_addresses[sample.sampled_address];
			if (sample.weight)
				path_counter_add_sample(counter, sample, interrupt_ns);
		}
		path_counter_add(counter, events, count);
		if (counter->paths.count > max_paths) {
			path_counter_prune(counter, DEFAULT_MAX_PATHS / 2);
			max_paths = MAX(max_paths, counter->paths.count * 3 / 2);
		}
	}
}

static void aggregate_events(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	CLEANUP(path_counter_deinit) struct path_counter counter;
	const struct trace_cost *found[HOOK_STYLES] = { 0 };
	struct trace_cost costs[HOOK_STYLES] = { 0 };

	find_costs(input->trace, thread, found);
	for (int style = 0; style < HOOK_STYLES; style++) {
		costs[style].whole = found[style] ? MIN(found[style]->whole, INT32_MAX) : 0;
		costs[style].inside =
			found[style] ? MIN(found[style]->inside, costs[style].whole) : 0;
	}
	path_counter_init(&counter, (struct site_source){ describe_site, input->trace, costs });
	count_paths(&counter, input, thread);
	path_counter_end(&counter, 0);
	counter.first += input->shift;
	counter.time += input->shift;
	vector_each(path, &counter.paths)
		path->site = new_site(input, path->site);
	vector_each(function, &counter.functions)
		function->site = new_site(input, function->site);
	path_counter_write(&counter, 0, input->tables->writer, new_thread);
}

void merge_thread(struct merge_input *input, uint32_t thread, uint32_t new_thread)
{
	if (input->aggregates) {
		(input->trace->is_aggregate ? copy_paths : aggregate_events)(input, thread,
									     new_thread);
		return;
	}
	copy_events(input, thread, new_thread);
	copy_waits(input, thread, new_thread);
	copy_samples(input, thread, new_thread);
}
