#include "analysis/events/stretches.h"

#include <sys/param.h>

#include "base/jobs.h"

/* All stretches that are ahead hold about this much between them, and each so much of its own. */
#define MAX_MEMORY_AHEAD (48 << 20)
#define MAX_MEMORY_OF_STREAMS (32 << 20)
#define MEMORY_OF_READER (512 << 10)
#define STRETCHES_PER_THREAD 3
#define MAX_STREAM_WINDOW 8
/* These are multiples of least_job_events: for a stretch, and for making threads at all. */
#define JOBS_PER_STRETCH 8
#define JOBS_PER_READING 32
/* Clearing a result and adding it up must cost little beside reading the stretch. */
#define RESULT_BYTES_PER_EVENT 4

static size_t memory_ahead;

struct stretch {
	struct job job;
	const struct stretches *all;
	uint32_t thread;
	size_t first, end; /* blocks */
	struct trace trace;
	struct thread_reader reader;
	site_list opening;
	bool is_sound;
	uint64_t result[];
};

static const struct thread_events *events_of(const struct stretches *stretches, uint32_t thread)
{
	return &stretches->plan.trace->events.items[thread];
}

static size_t memory_of_stretch(const struct stretches *stretches)
{
	return MEMORY_OF_READER + stretches->work.result_size + stretches->work.more_memory;
}

/* Returns the block after the stretch, and counts its events. */
static size_t find_end(const struct stretches *stretches, uint32_t thread, size_t block,
		       uint64_t *count)
{
	const struct thread_events *events = events_of(stretches, thread);

	*count = 0;
	do
		*count += events->blocks.items[block++].summary.events;
	while (block < events->blocks.count &&
	       (*count < stretches->least_events || !promises_seam(events, block)));
	return block;
}

static bool is_wanted(const struct stretches *stretches, const struct event_block *block)
{
	const uint64_t unit = stretches->plan.trace->time_unit;

	return block->summary.last_time * unit >= stretches->plan.from &&
	       block->summary.first_time * unit <= stretches->plan.until;
}

static bool is_worth_threads(const struct stretches *stretches)
{
	uint64_t count = 0;

	/* Such a reader passes over most blocks. */
	if (stretches->plan.depth != DEPTH_UNLIMITED &&
	    (clock_is_recorded(&stretches->plan.clock) || stretches->plan.depth > DEPTH_PLAUSIBLE))
		return false;
	for (const uint32_t *thread = stretches->threads; thread < stretches->threads_end; thread++)
		vector_each(block, &events_of(stretches, *thread)->blocks)
			if (is_wanted(stretches, block) &&
			    (count += block->summary.events) >= JOBS_PER_READING * least_job_events)
				return job_threads();
	return false;
}

/* Sets the block at which the next stretch to be queued begins. It may be its thread's end. */
static void plan_from(struct stretches *stretches, size_t block)
{
	for (; stretches->threads < stretches->threads_end &&
	       block == events_of(stretches, *stretches->threads)->blocks.count;
	     block = 0)
		stretches->threads++;
	stretches->next_block = block;
}

void stretches_init(struct stretches *stretches, const struct read_plan *plan,
		    const uint32_t *threads, size_t count, const struct stretch_work *work)
{
	*stretches = (struct stretches){
		*plan, *work, threads, threads + count,
		.least_events = MAX(JOBS_PER_STRETCH * least_job_events * (work->length ?: 1),
				    work->result_size / RESULT_BYTES_PER_EVENT)
	};
	plan_from(stretches, 0);
	if (is_worth_threads(stretches))
		stretches->window = MIN(STRETCHES_PER_THREAD * (job_threads() + 1),
					work->is_stream ? MAX_STREAM_WINDOW : SIZE_MAX);
}

static void read_stretch(struct job *job)
{
	struct stretch *stretch = (struct stretch *)job;
	struct thread_reader *reader = &stretch->reader;
	const struct stretch_work *work = &stretch->all->work;

	stretch->trace.complete = true;
	/* Otherwise its waits and samples go on from where they were. */
	if (!stretch->is_sound || reader->thread != stretch->thread) {
		struct read_plan plan = stretch->all->plan;

		plan.trace = &stretch->trace;
		if (reader->thread)
			thread_reader_deinit(reader);
		thread_reader_init(reader, &plan, stretch->thread);
	}
	stretch->is_sound =
		thread_reader_jump(reader, stretch->first, stretch->end, &stretch->opening) &&
		work->read(work->context, reader, stretch->result) && stretch->trace.complete &&
		!reader->is_past_until &&
		(!thread_reader_has_more(reader) || thread_reader_is_at_seam(reader));
}

static struct stretch *stretch_create(struct stretches *stretches)
{
	struct stretch *stretch = must(calloc(1, sizeof(*stretch) + stretches->work.result_size));

	stretch->job.run = read_stretch;
	stretch->all = stretches;
	trace_copy_init(&stretch->trace, stretches->plan.trace);
	memory_ahead += memory_of_stretch(stretches);
	return stretch;
}

static void stretch_destroy(struct stretch *stretch)
{
	job_cancel(&stretch->job);
	memory_ahead -= memory_of_stretch(stretch->all);
	if (stretch->all->work.deinit)
		stretch->all->work.deinit(stretch->result);
	if (stretch->reader.thread)
		thread_reader_deinit(&stretch->reader);
	trace_copy_deinit(&stretch->trace);
	vector_deinit(&stretch->opening);
	free(stretch);
}

void stretches_deinit(struct stretches *stretches)
{
	/* From the last, so that none is begun only to be waited for. */
	while (stretches->queue.count)
		stretch_destroy(stretches->queue.items[--stretches->queue.count]);
	vector_each(stretch, &stretches->spare)
		stretch_destroy(*stretch);
	if (stretches->taken)
		stretch_destroy(stretches->taken);
	vector_deinit(&stretches->queue);
	vector_deinit(&stretches->spare);
	vector_deinit(&stretches->shift.offsets);
}

static void queue_next(struct stretches *stretches)
{
	const uint32_t thread = *stretches->threads;
	const struct thread_events *events = events_of(stretches, thread);
	const size_t first = stretches->next_block;
	uint64_t count;
	const size_t end = find_end(stretches, thread, first, &count);

	plan_from(stretches, end);
	if (count < stretches->least_events / JOBS_PER_STRETCH ||
	    count > stretches->work.most_events ||
	    !is_wanted(stretches, &events->blocks.items[first]) ||
	    events->blocks.items[end - 1].summary.last_time * stretches->plan.trace->time_unit >
		    LATEST_SHIFTED_TIME)
		return;

	struct stretch *stretch = stretches->spare.count ?
					  stretches->spare.items[--stretches->spare.count] :
					  stretch_create(stretches);

	stretch->thread = thread;
	stretch->first = first;
	stretch->end = end;
	vector_push(&stretches->queue, stretch);
	job_start(&stretch->job);
}

static void fill_queue(struct stretches *stretches)
{
	/* A timeline has a stream for each thread, and their own readers need memory too. */
	const size_t limit = stretches->work.is_stream ? MAX_MEMORY_OF_STREAMS : MAX_MEMORY_AHEAD;

	while (stretches->queue.count < stretches->window &&
	       stretches->threads < stretches->threads_end &&
	       (stretches->spare.count || memory_ahead + memory_of_stretch(stretches) <= limit))
		queue_next(stretches);
}

void *stretches_next(struct stretches *stretches, struct thread_reader *reader)
{
	const size_t first = reader->end;
	uint64_t count;
	const size_t end = find_end(stretches, reader->thread, first, &count);

	if (stretches->taken)
		vector_push(&stretches->spare, stretches->taken);
	stretches->taken = NULL;
	/* If the queue has not got this far, it goes on after this stretch. */
	if (stretches->threads < stretches->threads_end && *stretches->threads == reader->thread &&
	    stretches->next_block == first)
		plan_from(stretches, end);
	fill_queue(stretches);

	struct stretch *stretch = stretches->queue.count ? *stretches->queue.items : NULL;

	if (stretch && stretch->thread == reader->thread && stretch->first == first) {
		vector_drop(&stretches->queue, 1);
		stretches->taken = stretch;
		job_finish(&stretch->job);
		if (stretch->is_sound &&
		    thread_reader_adopt(reader, &stretch->reader, &stretch->opening,
					&stretches->shift)) {
			trace_copy_report(&stretch->trace, stretches->plan.trace);
			return stretch->result;
		}
	}
	thread_reader_begin(reader, end);
	return NULL;
}

static bool sum_stretch(const void *context, struct thread_reader *reader, void *result)
{
	const struct summing *summing = context;

	summing->add(summing->context, reader, memset(result, 0, summing->size),
		     (char *)result + summing->size);
	return true;
}

uint64_t sum_threads(const struct read_plan *plan, const uint32_t *threads, size_t count,
		     const struct summing *summing, void *sums)
{
	AUTO_FREE char *scratch = NEW_ARRAY(char, summing->scratch_size);
	struct stretches stretches;
	uint64_t spans = 0;

	stretches_init(&stretches, plan, threads, count,
		       &(struct stretch_work){ sum_stretch, .context = summing,
					       .result_size = summing->size + summing->scratch_size,
					       .most_events = UINT64_MAX });
	for (const uint32_t *thread = threads; thread < threads + count; thread++) {
		struct thread_reader reader;

		thread_reader_init(&reader, plan, *thread);
		while (thread_reader_has_more(&reader)) {
			const uint64_t *added = stretches_next(&stretches, &reader);

			if (!added)
				summing->add(summing->context, &reader, sums, scratch);
			for (size_t i = 0; added && i < summing->size / sizeof(*added); i++)
				((uint64_t *)sums)[i] += added[i];
		}
		spans += reader.span.last - reader.span.first;
		thread_reader_deinit(&reader);
	}
	stretches_deinit(&stretches);
	return spans;
}
