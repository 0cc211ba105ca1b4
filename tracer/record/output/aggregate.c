#include "record/output/aggregate.h"

#include <sys/param.h>

#include "base/order.h"
#include "base/units.h"
#include "base/workers.h"
#include "record/output/aggregate_save.h"

/* Of a run's ended threads, this many brief ones and as many long ones keep their own paths. */
#define THREADS_APART 100
#define LONG_THREAD_NS NS_PER_SECOND
/* A thread with no more paths is not worth pruning. */
#define FEW_PATHS 32
#define FIRST_SAVE_NS NS_PER_SECOND
#define SAVE_NS (3 * NS_PER_SECOND)
/* Saving takes at most one part in this many of the recorder's time. */
#define SAVE_SHARE 20

struct aggregate {
	struct output output;
	uint32_t max_paths; /* in each run */
	counted_list threads; /* of all runs */
	KEYED_VECTOR(struct counted_thread *) living; /* of this run, by number; NULL once ended */
	uint64_t waits_known; /* until this time */
	uint64_t next_save; /* CLOCK_MONOTONIC; 0 until the first run has begun */
	int error; /* of the last save */
	bool has_merged;
	/* The rest are of this run. */
	uint32_t run;
	uint32_t first; /* the number of its first thread */
	_Atomic size_t size; /* in paths */
	size_t next_pruning;
	uint32_t brief_threads, long_threads; /* that have ended, and keep their own paths */
};

static void thread_destroy(struct counted_thread *thread)
{
	path_counter_deinit(&thread->counter);
	vector_deinit(&thread->held);
	free(thread->counts.items);
	free(thread);
}

static void deinit(struct output *output)
{
	struct aggregate *aggregate = (struct aggregate *)output;

	vector_each(thread, &aggregate->threads)
		thread_destroy(*thread);
	vector_deinit(&aggregate->threads);
	keyed_deinit(&aggregate->living);
}

static struct site_identity describe_site(void *context, uint32_t number)
{
	const struct symbolizer *symbolizer = context;
	const struct trace_site site = { .function = symbolizer->site_functions.items[number],
					 .style = symbolizer->styles.items[number],
					 .flags = map_get(&symbolizer->untimed_sites, number) ?
							  SITE_UNTIMED :
							  0 };
	const char *name = symbolizer->functions.items[site.function].name;

	return site_identity_of(&site, &(struct trace_function){ .name = (char *)name });
}

static struct counted_thread *add_thread(struct aggregate *aggregate, uint32_t process)
{
	struct counted_thread *thread = NEW(struct counted_thread);

	path_counter_init(&thread->counter,
			  (struct site_source){ describe_site, aggregate->output.symbolizer,
						aggregate->output.costs->current });
	thread->process = process;
	thread->run = aggregate->run;
	vector_push(&aggregate->threads, thread);
	return thread;
}

static void begin_thread(struct output_thread *live)
{
	struct aggregate *aggregate = (struct aggregate *)live->output;

	if (aggregate->run != live->output->processes->run) {
		aggregate->run = live->output->processes->run;
		aggregate->first = live->number;
		aggregate->size = aggregate->next_pruning = 0;
		aggregate->brief_threads = aggregate->long_threads = 0;
	}
	struct counted_thread *thread = live->state = add_thread(aggregate, live->process->number);

	thread->live = live;
	thread->number = live->number;
	*keyed_get(&aggregate->living, live->number) = thread;
}

/* Halves the run's paths. Every thread gives up the same share of its paths. */
static void prune(struct aggregate *aggregate)
{
	const double share = aggregate->max_paths / 2.0 / (double)aggregate->size;
	bool has_merged = false;

	aggregate->size = 0;
	vector_each(entry, &aggregate->threads) {
		struct path_counter *counter = &(*entry)->counter;

		if ((*entry)->run != aggregate->run)
			continue;
		has_merged |= path_counter_prune(
			counter, MAX((size_t)(share * (double)counter->paths.count), FEW_PATHS));
		aggregate->size += counter->paths.count - 1;
	}
	/* What cannot be merged, such as a very deep stack, must not be tried again at once. */
	aggregate->next_pruning = aggregate->size + aggregate->size / 2;
	if (has_merged && !aggregate->has_merged)
		warning("more than %s call paths, so the rarest are merged; see --max-paths",
			count_text(aggregate->max_paths).text);
	aggregate->has_merged |= has_merged;
}

static bool is_too_large(const struct aggregate *aggregate)
{
	return aggregate->size > MAX(aggregate->max_paths, aggregate->next_pruning);
}

static void note_growth(struct aggregate *aggregate, size_t paths)
{
	if (paths)
		aggregate->size += paths;
	if (likely(!is_too_large(aggregate)))
		return;
	workers_exclude();
	if (is_too_large(aggregate))
		prune(aggregate);
}

static void count_events(struct aggregate *aggregate, struct counted_thread *thread,
			 const struct event *events, size_t count)
{
	for (size_t done = 0; done < count; done += EVENT_BATCH) {
		const size_t before = thread->counter.paths.count;

		path_counter_add(&thread->counter, events + done, MIN(count - done, EVENT_BATCH));
		note_growth(aggregate, thread->counter.paths.count - before);
	}
}

static void release(struct aggregate *aggregate, struct counted_thread *thread, uint64_t until)
{
	const size_t count = vector_count_leading(event, &thread->held, event->time <= until);

	if (!count)
		return;
	count_events(aggregate, thread, thread->held.items, count);
	vector_drop(&thread->held, count);
}

static bool admit_batch(struct output_thread *live)
{
	return !live->output->writer->is_warming_up;
}

/* Waits and samples must come before the events that follow them, so events may have to be held. */
static void write_events(struct output_thread *live, const struct event *events, size_t count,
			 struct cursor *annotations)
{
	struct aggregate *aggregate = (struct aggregate *)live->output;
	struct counted_thread *thread = live->state;

	thread->is_busy = true;
	release(aggregate, thread, aggregate->waits_known);
	if (!thread->held.count && events[count - 1].time <= aggregate->waits_known)
		count_events(aggregate, thread, events, count);
	else
		vector_append(&thread->held, events, count);
}

static void note_waits_known(struct output *output, uint64_t time)
{
	struct aggregate *aggregate = (struct aggregate *)output;

	aggregate->waits_known = time;
	/* A busy thread's events are left to the worker that brings its next. */
	vector_each(live, &output->threads) {
		struct counted_thread *thread = (*live)->state;

		if (!thread->is_busy)
			release(aggregate, thread, time);
		if (!thread->is_busy && !thread->held.count)
			vector_deinit(&thread->held);
		thread->is_busy = false;
	}
}

static void write_wait(struct output_thread *live, struct wait wait)
{
	path_counter_add_wait(&((struct counted_thread *)live->state)->counter, wait);
}

static void write_sample(struct output *output, uint32_t number, struct sample sample,
			 uint64_t interrupt_ns)
{
	struct counted_thread **thread = keyed_find(&((struct aggregate *)output)->living, number);

	if (thread && *thread)
		path_counter_add_sample(&(*thread)->counter, sample, interrupt_ns);
}

/* A process has a pool of its own if one of its threads keeps its paths. All others share one. */
static struct counted_thread *find_pool(struct aggregate *aggregate,
					const struct counted_thread *member)
{
	struct counted_thread *own = NULL, *strangers = NULL;
	bool is_apart = false;

	vector_each(entry, &aggregate->threads) {
		struct counted_thread *thread = *entry;

		if (thread->run != member->run)
			continue;
		if (!thread->number && thread->process == member->process)
			own = thread;
		else if (!thread->process)
			strangers = thread;
		else if (thread->process == member->process)
			is_apart |= !thread->live || thread->number == aggregate->first;
	}
	if (own || is_apart)
		return own ?: add_thread(aggregate, member->process);
	return strangers ?: add_thread(aggregate, 0);
}

static void join_pool(struct aggregate *aggregate, const struct counted_thread *thread,
		      const struct trace_thread *record)
{
	struct counted_thread *pool = find_pool(aggregate, thread);
	const size_t before = pool->counter.paths.count;

	path_counter_join(&pool->counter, &thread->counter);
	pool->start = pool->joined++ ? MIN(pool->start, record->start) : record->start;
	counts_add(&pool->counts, record->counts);
	pool->tracer_time += record->tracer_time;
	aggregate->size -= thread->counter.paths.count - 1;
	note_growth(aggregate, pool->counter.paths.count - before);
}

static bool stays_apart(struct aggregate *aggregate, const struct counted_thread *thread,
			const struct process *process)
{
	const bool is_long = thread->counter.time - thread->counter.first >= LONG_THREAD_NS ||
			     process->record.ending == ENDING_SIGNAL;
	uint32_t *count = is_long ? &aggregate->long_threads : &aggregate->brief_threads;

	if (thread->number != aggregate->first && *count >= THREADS_APART)
		return false;
	++*count;
	return true;
}

/* A map has no removal, and threads may come and go for ever. */
static void forget_living(struct aggregate *aggregate, const struct counted_thread *ended)
{
	*keyed_get(&aggregate->living, ended->number) = NULL;
	if (aggregate->living.count <= 2 * aggregate->output.threads.count + THREADS_APART)
		return;
	keyed_deinit(&aggregate->living);
	vector_each(live, &aggregate->output.threads)
		if ((*live)->state != ended)
			*keyed_get(&aggregate->living, (*live)->number) = (*live)->state;
}

static void end_thread(struct output_thread *live)
{
	struct aggregate *aggregate = (struct aggregate *)live->output;
	struct trace_writer *writer = live->output->writer;
	struct counted_thread *thread = live->state;

	release(aggregate, thread, UINT64_MAX);
	path_counter_end(&thread->counter, 0);
	vector_each(path, &thread->counter.paths)
		writer->calls_written += path->figures.calls;
	thread->live = NULL;
	forget_living(aggregate, thread);
	if (!writer->is_warming_up && stays_apart(aggregate, thread, live->process))
		return;
	vector_filter(entry, &aggregate->threads, *entry != thread);
	if (!writer->is_warming_up)
		join_pool(aggregate, thread, &live->record);
	thread_destroy(thread);
}

static unsigned poll_aggregate(struct output *output, uint64_t now)
{
	struct aggregate *aggregate = (struct aggregate *)output;

	if (!output->destination->is_committed)
		return 0;
	aggregate->next_save = aggregate->next_save ?: now + FIRST_SAVE_NS;
	return now >= aggregate->next_save ? DRAIN_FLUSH | DRAIN_WAITS | DRAIN_LINES : 0;
}

static void save_so_far(struct output *output, unsigned needs, uint64_t now)
{
	struct aggregate *aggregate = (struct aggregate *)output;
	const uint64_t start = monotonic_ns(), time = now - output->processes->timebase->origin;

	vector_each(live, &output->threads)
		release(aggregate, (*live)->state, aggregate->waits_known);

	const int error = aggregate_save(output, &aggregate->threads, time, NULL).error;
	const uint64_t took = monotonic_ns() - start;

	if (error && error != aggregate->error)
		warning("cannot save %s: %s; still counting, and will try again",
			output->destination->path, strerror(error));
	aggregate->error = error;
	aggregate->next_save = now + MAX(SAVE_NS, SAVE_SHARE * took);
}

static struct output_result finish(struct output *output, struct trace_end *end)
{
	return aggregate_save(output, &((struct aggregate *)output)->threads, 0, end);
}

static const struct thread_ops thread_ops = { begin_thread, admit_batch, write_events, write_wait,
					      .end = end_thread };

static const struct output_ops aggregate_ops = {
	.thread = &thread_ops,
	.note_waits_known = note_waits_known,
	.write_sample = write_sample,
	.write_toggles = output_write_toggles,
	.poll = poll_aggregate,
	.act = save_so_far,
	.finish = finish,
	.deinit = deinit,
};

struct output *aggregate_output_create(struct output base, uint32_t max_paths)
{
	struct aggregate *aggregate = NEW(struct aggregate);

	*aggregate = (struct aggregate){ base, .max_paths = max_paths ?: DEFAULT_MAX_PATHS };
	aggregate->output.ops = &aggregate_ops;
	trace_writer_init_in_memory(base.writer);
	return &aggregate->output;
}
