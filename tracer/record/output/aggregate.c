#include "record/output/aggregate.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/units.h"
#include "record/stream/stream.h"
#include "trace/memory_records.h"

/* Of the ended threads of a run: this many brief ones and as many long ones keep their own paths.
 */
#define THREADS_APART 100
#define LONG_THREAD_NS NS_PER_SECOND
/* A thread with no more paths is not worth pruning. */
#define FEW_PATHS 32

static void thread_destroy(struct counted_thread *thread)
{
	path_counter_deinit(&thread->counter);
	vector_deinit(&thread->held);
	free(thread);
}

void aggregate_deinit(struct aggregate *aggregate)
{
	vector_each(thread, &aggregate->threads)
		thread_destroy(*thread);
	vector_deinit(&aggregate->threads);
	vector_deinit(&aggregate->live);
}

/* Blank if there is none. It needs record_deinit. */
static void find_record(const struct trace_writer *writer, enum block_type type, uint64_t number,
			void *record)
{
	const struct memory_record *kept =
		memory_table_find(&writer->records[type], (uint32_t)number);

	memory_record_take(kept ?: &(struct memory_record){ 0 }, type, record);
}

static struct site_identity describe_site(void *context, uint32_t number)
{
	struct trace_function function;
	struct trace_site site;

	find_record(context, BLOCK_SITES, number, &site);
	find_record(context, BLOCK_FUNCTIONS, site.function, &function);

	const struct site_identity identity = site_identity_of(&site, &function);

	record_deinit(BLOCK_FUNCTIONS, &function);
	return identity;
}

static struct counted_thread *add_thread(struct recording *recording, uint32_t process)
{
	struct counted_thread *thread = NEW(struct counted_thread);

	path_counter_init(&thread->counter,
			  (struct site_source){ describe_site, &recording->writer });
	thread->process = process;
	thread->run = recording->run;
	vector_push(&recording->aggregate.threads, thread);
	return thread;
}

void aggregate_begin_thread(struct stream *stream)
{
	struct recording *recording = stream->recording;
	struct aggregate *aggregate = &recording->aggregate;

	if (aggregate->run != recording->run) {
		aggregate->run = recording->run;
		aggregate->first = stream->number;
		aggregate->size = aggregate->next_pruning = 0;
		aggregate->brief_threads = aggregate->long_threads = 0;
	}
	stream->counted = add_thread(recording, stream->process->number);
	stream->counted->stream = stream;
	stream->counted->number = stream->number;
	vector_push(&aggregate->live, stream->counted);
}

/* Every thread gives up the same share. */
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

static void note_growth(struct aggregate *aggregate, size_t paths)
{
	aggregate->size += paths;
	if (unlikely(aggregate->size > MAX(aggregate->max_paths, aggregate->next_pruning)))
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
	size_t count = thread->held.count;

	while (count && thread->held.items[count - 1].time > until)
		count--;
	if (!count)
		return;
	count_events(aggregate, thread, thread->held.items, count);
	thread->held.count -= count;
	memmove(thread->held.items, thread->held.items + count,
		thread->held.count * sizeof(struct event));
	if (!thread->held.count)
		vector_deinit(&thread->held);
}

void aggregate_add(struct stream *stream, const struct event *events, size_t count)
{
	struct recording *recording = stream->recording;
	struct counted_thread *thread = stream->counted;

	if (recording->writer.is_warming_up || !count)
		return;
	if (!thread->held.count && (!waiters_are_watched(&recording->waiters) ||
				    events[count - 1].time <= recording->aggregate.waits_known)) {
		count_events(&recording->aggregate, thread, events, count);
		return;
	}
	vector_reserve(&thread->held, count);
	memcpy(thread->held.items + thread->held.count, events, count * sizeof(*events));
	thread->held.count += count;
}

void aggregate_note_waits_known(struct aggregate *aggregate, uint64_t time)
{
	aggregate->waits_known = time;
	vector_each(thread, &aggregate->live)
		release(aggregate, *thread, time);
}

static int by_number(const void *key, const void *item)
{
	return COMPARE(*(const uint32_t *)key, (*(struct counted_thread *const *)item)->number);
}

static struct counted_thread **find_live(const struct aggregate *aggregate, uint32_t number)
{
	return aggregate->live.count ?
		       bsearch(&number, aggregate->live.items, aggregate->live.count,
			       sizeof(struct counted_thread *), by_number) :
		       NULL;
}

static void take_wait(void *context, uint32_t thread, struct wait wait)
{
	struct counted_thread **found = find_live(context, thread);

	if (found)
		path_counter_add_wait(&(*found)->counter, wait);
}

void aggregate_init(struct recording *recording, uint32_t max_paths)
{
	trace_writer_init_in_memory(&recording->writer);
	recording->aggregate.max_paths = max_paths;
	recording->waiters.divert = take_wait;
	recording->waiters.divert_context = &recording->aggregate;
}

/* One for each process that has a thread apart, and one for all other processes. */
static struct counted_thread *find_crowd(struct recording *recording,
					 const struct counted_thread *member)
{
	struct counted_thread *own = NULL, *strangers = NULL;
	bool is_apart = false;

	vector_each(entry, &recording->aggregate.threads) {
		struct counted_thread *thread = *entry;

		if (thread->run != member->run)
			continue;
		if (!thread->number && thread->process == member->process)
			own = thread;
		else if (!thread->process)
			strangers = thread;
		else if (thread->process == member->process)
			is_apart |= !thread->stream || thread->number == recording->aggregate.first;
	}
	if (own || is_apart)
		return own ?: add_thread(recording, member->process);
	return strangers ?: add_thread(recording, 0);
}

static void join_crowd(struct recording *recording, const struct counted_thread *thread,
		       const struct trace_thread *record)
{
	struct counted_thread *crowd = find_crowd(recording, thread);
	const size_t before = crowd->counter.paths.count;

	path_counter_join(&crowd->counter, &thread->counter);
	crowd->start = crowd->joined++ ? MIN(crowd->start, record->start) : record->start;
	crowd->tracer_time += record->tracer_time;
	recording->aggregate.size -= thread->counter.paths.count - 1;
	note_growth(&recording->aggregate, crowd->counter.paths.count - before);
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

static void forget(struct aggregate *aggregate, const struct counted_thread *thread)
{
	size_t kept = 0;

	vector_each(entry, &aggregate->threads)
		if (*entry != thread)
			aggregate->threads.items[kept++] = *entry;
	aggregate->threads.count = kept;
}

void aggregate_end_thread(struct stream *stream)
{
	struct recording *recording = stream->recording;
	struct aggregate *aggregate = &recording->aggregate;
	struct counted_thread *thread = stream->counted;
	struct counted_thread **place = find_live(aggregate, thread->number);

	release(aggregate, thread, UINT64_MAX);
	path_counter_end(&thread->counter, 0);
	vector_each(path, &thread->counter.paths)
		recording->writer.calls_written += path->figures.calls;
	aggregate->live.count--;
	memmove(place, place + 1,
		(size_t)(aggregate->live.items + aggregate->live.count - place) *
			sizeof(struct counted_thread *));
	if (!recording->writer.is_warming_up && stays_apart(aggregate, thread, stream->process)) {
		thread->stream = NULL;
		return;
	}
	forget(aggregate, thread);
	if (!recording->writer.is_warming_up)
		join_crowd(recording, thread, &stream->record);
	thread_destroy(thread);
}
