#include "trace/path_blocks.h"

#include <sys/param.h>

#include "base/text.h"

#define PATH_BLOCK_SIZE 65536
/* These bound a whole trace, so that no sum overflows. */
#define MAX_TIME (1ULL << 58)
#define MAX_CALLS (1ULL << 55)

static void write_block(struct path_encoder *encoder)
{
	AUTO_FREE byte_buffer head = { 0 };

	sideband_summary_put(&head, &encoder->summary);
	trace_writer_put_block(encoder->writer, BLOCK_PATHS, &head, &encoder->body);
	encoder->summary.sequence++;
	encoder->body.count = 0;
}

static size_t begin_item(struct path_encoder *encoder, enum item_kind kind)
{
	if (encoder->body.count >= PATH_BLOCK_SIZE)
		write_block(encoder);
	vector_push(&encoder->body, kind);
	return begin_counted(&encoder->body);
}

void path_encoder_add(struct path_encoder *encoder, uint32_t number, const struct path *path)
{
	const size_t start = begin_item(encoder, ITEM_PATH);
	size_t figures = PATH_FIGURES;

	put_varint(&encoder->body, number - path->parent);
	put_varint(&encoder->body, path->site);
	put_varint(&encoder->body, path->flags);
	while (figures && !path->numbered[figures - 1])
		figures--;
	for (size_t i = 0; i < figures; i++)
		put_varint(&encoder->body, path->numbered[i]);
	end_counted(&encoder->body, start);
	encoder->writer->calls_written += path->figures.calls;
}

void path_encoder_add_histograms(struct path_encoder *encoder,
				 const struct stored_histograms *stored)
{
	const size_t start = begin_item(encoder, ITEM_HISTOGRAMS);

	put_varint(&encoder->body, stored->site);
	histogram_put(&encoder->body, &stored->of[DURATION_TOTAL]);
	histogram_put(&encoder->body, &stored->of[DURATION_SELF]);
	put_varint(&encoder->body, stored->outermost);
	put_varint(&encoder->body, true);
	histogram_put(&encoder->body, &stored->of[DURATION_OWN_TOTAL]);
	histogram_put(&encoder->body, &stored->of[DURATION_OWN_SELF]);
	end_counted(&encoder->body, start);
}

void path_encoder_add_samples(struct path_encoder *encoder, const struct path_samples *sum)
{
	const size_t start = begin_item(encoder, ITEM_SAMPLES);

	put_varint(&encoder->body, sum->path);
	put_varint(&encoder->body, sum->sampled_address);
	put_varint(&encoder->body, sum->count);
	put_varint(&encoder->body, sum->weight);
	end_counted(&encoder->body, start);
}

void path_encoder_finish(struct path_encoder *encoder)
{
	if (encoder->body.count)
		write_block(encoder);
	vector_deinit(&encoder->body);
}

static void add_all_histograms(struct path_encoder *encoder, const struct path_counter *counter)
{
	for (size_t i = 1; i < counter->functions.count; i++) {
		const struct counted_function *function = &counter->functions.items[i];
		CLEANUP(stored_histograms_deinit)
		struct stored_histograms stored = { function->site,
						    .outermost = function->outermost
								 << TRACE_TIME_SHIFT };

		for (int kind = 0; kind < DURATION_KINDS; kind++)
			stored.of[kind] = durations_histogram(&function->of[kind]);
		if (stored.of[DURATION_TOTAL].count)
			path_encoder_add_histograms(encoder, &stored);
	}
}

void path_counter_write(const struct path_counter *counter, uint64_t time,
			struct trace_writer *writer, uint32_t thread)
{
	CLEANUP(path_counter_deinit) struct path_counter ended;

	path_counter_init_copy(&ended, counter);
	if (ended.paths.count == 1)
		return;
	path_counter_end(&ended, time);

	struct path_encoder encoder = { .writer = writer,
					.summary = { .thread = thread,
						     .first_time = ended.first >> TRACE_TIME_SHIFT,
						     .last_time =
							     ended.time >> TRACE_TIME_SHIFT } };

	for (uint32_t i = 0; i < ended.paths.count; i++)
		path_encoder_add(&encoder, i, &ended.paths.items[i]);
	vector_each(sum, &counter->samples)
		path_encoder_add_samples(&encoder, sum);
	add_all_histograms(&encoder, counter);
	add_all_histograms(&encoder, &ended);
	path_encoder_finish(&encoder);
}

static bool add_within(uint64_t *sum, uint64_t more, uint64_t most)
{
	if (more > most - *sum)
		return false;
	*sum += more;
	return true;
}

static void fit_within_self(struct path_sums *figures)
{
	uint64_t left = figures->self;

	figures->paused = MIN(figures->paused, left);
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		left -= figures->waited[kind] = MIN(figures->waited[kind], left);
		figures->waited_in_pause[kind] =
			MIN(figures->waited_in_pause[kind], figures->waited[kind]);
	}
}

static bool load_path(struct trace *trace, struct thread_events *thread, struct cursor item)
{
	const size_t number = thread->paths.count;
	const uint64_t distance = take_varint(&item), site = take_varint(&item);
	struct path path = { .parent = (uint32_t)(number - distance),
			     .site = (uint32_t)MIN(site, UINT32_MAX),
			     .flags = take_varint(&item) & (PATH_RESUMED | PATH_RECURSIVE) };

	for (size_t i = 0; i < PATH_FIGURES && cursor_left(&item); i++)
		path.numbered[i] = take_varint(&item);
	if (!number || path.site == SITE_OF_MERGED)
		path.flags = PATH_RESUMED;
	if (!number)
		path.site = 0;
	if (path.flags & PATH_RESUMED)
		path.figures.calls = 0;
	if (item.overrun || distance > number || (number && !distance) ||
	    number >= MAX_THREAD_PATHS ||
	    !add_within(&trace->aggregate.time, path.figures.self, MAX_TIME) ||
	    !add_within(&trace->aggregate.calls, path.figures.calls, MAX_CALLS))
		return false;
	fit_within_self(&path.figures);
	vector_push(&thread->paths, path);
	thread->calls += path.figures.calls;
	trace->aggregate.paths += number != 0;
	if (path.parent && thread->paths.items[path.parent].site == SITE_OF_MERGED)
		trace->aggregate.merged_calls += path.figures.calls;
	return true;
}

void stored_histograms_deinit(struct stored_histograms *stored)
{
	for (int kind = 0; kind < DURATION_KINDS; kind++)
		histogram_deinit(&stored->of[kind]);
}

bool stored_histograms_take(const struct trace *trace, struct cursor *bytes,
			    struct stored_histograms *stored)
{
	struct cursor item = take_counted(bytes);
	const uint64_t site = take_varint(&item);

	stored_histograms_deinit(stored);
	stored->site = (uint32_t)MIN(site ?: UINT32_MAX, trace->sites.count - 1);
	if (!histogram_take(&item, &stored->of[DURATION_TOTAL]) ||
	    !histogram_take(&item, &stored->of[DURATION_SELF]))
		return false;
	stored->outermost = take_varint(&item);

	const bool has_own = take_varint(&item);
	bool is_sound = stored->of[DURATION_SELF].count == stored->of[DURATION_TOTAL].count;

	/* ftr 0.1.0 kept only the times as they were recorded. */
	for (int kind = DURATION_OWN_TOTAL; kind < DURATION_KINDS && is_sound; kind++) {
		if (!has_own)
			histogram_join(&stored->of[kind], &stored->of[kind - DURATION_OWN_TOTAL]);
		is_sound = (!has_own || histogram_take(&item, &stored->of[kind])) &&
			   stored->of[kind].count == stored->of[DURATION_TOTAL].count;
	}
	return is_sound;
}

static bool load_samples(struct trace *trace, struct thread_events *thread, struct cursor item)
{
	const uint64_t path = take_varint(&item);
	struct path_samples sum = { .path = (uint32_t)path };

	sum.sampled_address = take_varint(&item);
	sum.count = take_varint(&item);
	sum.weight = take_varint(&item);
	if (item.overrun || path >= thread->paths.count || !sum.count || sum.count > sum.weight ||
	    !add_within(&trace->aggregate.sampled_time, sum.weight, MAX_TIME))
		return false;
	vector_push(&thread->path_samples, sum);
	return true;
}

static bool load_histograms(struct trace *trace, struct thread_events *thread, struct cursor item)
{
	CLEANUP(stored_histograms_deinit) struct stored_histograms stored = { 0 };
	const size_t start = thread->histograms.count;

	put_counted(&thread->histograms, item.at, cursor_left(&item));
	item = cursor_over(thread->histograms.items + start, thread->histograms.count - start);
	if (stored_histograms_take(trace, &item, &stored) &&
	    add_within(&trace->aggregate.timed_calls, stored.of[DURATION_TOTAL].count, MAX_CALLS))
		return true;
	thread->histograms.count = start;
	return false;
}

bool path_block_load(struct trace *trace, struct thread_events *thread,
		     const struct sideband_summary *summary)
{
	struct cursor body = cursor_over(trace->body.items, trace->body.count);

	/* After a gap, the numbers of parents would mean other paths. */
	if (summary->sequence != thread->path_blocks)
		return false;
	trace->is_aggregate = true;
	thread->path_span = *summary;
	while (cursor_left(&body)) {
		const uint8_t kind = take_byte(&body);
		const struct cursor item = take_counted(&body);

		if (body.overrun || (kind == ITEM_PATH && !load_path(trace, thread, item)) ||
		    (kind == ITEM_HISTOGRAMS && !load_histograms(trace, thread, item)) ||
		    (kind == ITEM_SAMPLES && !load_samples(trace, thread, item)))
			return false;
	}
	thread->path_blocks++;
	return true;
}

uint32_t trace_make_up_site(struct trace *trace, const char *name)
{
	vector_push(&trace->functions, (struct trace_function){ .name = text_copy(name),
								.unit = text_copy(""),
								.aliases = words_copy(NULL) });
	vector_push(&trace->sites, (struct trace_site){ .function = trace->functions.count - 1 });
	return (uint32_t)trace->sites.count - 1;
}

bool path_blocks_settle(struct trace *trace)
{
	const size_t sites = trace->sites.count;
	bool is_sound = trace->aggregate.timed_calls == trace->aggregate.calls;

	vector_each(thread, &trace->events)
		for (size_t i = 1; i < thread->paths.count && !trace->aggregate.merged_site; i++)
			if (thread->paths.items[i].site == SITE_OF_MERGED)
				trace->aggregate.merged_site =
					trace_make_up_site(trace, MERGED_PATHS_NAME);
	vector_each(thread, &trace->events) {
		/* A trace is of one kind or the other. */
		is_sound &= !thread->blocks.count && !thread->waits.count && !thread->samples.count;
		thread->blocks.count = thread->waits.count = thread->samples.count = 0;
		thread->calls = 0;
		vector_each(path, &thread->paths) {
			thread->calls += path->figures.calls;
			is_sound &= path->site < sites;
			/* The stand-in is added next. */
			path->site = path->site < sites ? path->site : (uint32_t)trace->sites.count;
		}
		if (thread->paths.count > 1)
			vector_push(
				&thread->blocks,
				(struct event_block){
					.summary = { .first_time = thread->path_span.first_time,
						     .last_time = thread->path_span.last_time } });
	}
	return is_sound;
}
