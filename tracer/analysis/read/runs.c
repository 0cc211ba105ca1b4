#include "analysis/read/runs.h"

#include "analysis/read/sampled.h"

struct member {
	uint64_t run;
	uint32_t thread;
};

static int by_run_then_thread(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(a->run, b->run) ?: COMPARE(a->thread, b->thread);
}

static bool has_calls(struct selection selection, uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;
	bool found = false;

	selection.with_waits = selection.with_annotations = false;
	selection_reader_init(&reader, &selection, thread);
	for (size_t count; !found && (count = selection_read_sites(&reader, events));)
		for (size_t i = 0; i < count; i++)
			found |= !(events[i].flags & EVENT_PAUSE);
	selection_reader_deinit(&reader);
	return found;
}

/* A thread that has only samples is chosen only where those count. */
static bool has_only_samples(struct selection selection, uint32_t thread)
{
	AUTO_SAMPLE_READER reader = { 0 };
	struct sample sample;

	if (selection.trace->events.items[thread].blocks.count)
		return false;
	selection.threads.items = &thread;
	selection.threads.count = 1;
	sample_reader_init(&reader, &selection);
	return sample_reader_next(&reader, &sample);
}

/* A run that lies outside a time range, say, would pull every median towards zero. */
static void drop_idle_runs(struct runs *runs, const struct selection *selection)
{
	size_t kept = 0, threads = 0;

	for (size_t i = 0; i < runs->count; i++) {
		size_t start = runs->starts[i], end = runs->starts[i + 1], at = start;

		while (at < end && !has_calls(*selection, runs->threads[at]) &&
		       !has_only_samples(*selection, runs->threads[at]))
			at++;
		if (at == end)
			continue;
		memmove(runs->threads + threads, runs->threads + start,
			(end - start) * sizeof(*runs->threads));
		runs->numbers[kept] = runs->numbers[i];
		runs->starts[kept++] = threads;
		threads += end - start;
	}
	runs->idle = kept ? runs->count - kept : 0;
	runs->count = kept ?: 1;
	runs->starts[runs->count] = threads;
}

void runs_init(struct runs *runs, const struct selection *selection)
{
	AUTO_FREE VECTOR(struct member) members = { 0 };

	vector_each(thread, &selection->threads)
		vector_push(&members,
			    (struct member){ trace_thread_process(selection->trace, *thread)->run,
					     *thread });
	vector_sort(&members, by_run_then_thread);
	*runs = (struct runs){ .numbers = NEW_ARRAY(uint64_t, members.count),
			       .threads = NEW_ARRAY(uint32_t, members.count),
			       .starts = NEW_ARRAY(size_t, members.count + 2) };
	for (size_t i = 0; i < members.count; i++) {
		if (!i || members.items[i].run != members.items[i - 1].run) {
			runs->numbers[runs->count] = members.items[i].run;
			runs->starts[runs->count++] = i;
		}
		runs->threads[i] = members.items[i].thread;
	}
	runs->count = runs->count ?: 1;
	runs->starts[runs->count] = members.count;
	if (runs->count > 1 && selection->setup)
		drop_idle_runs(runs, selection);
}

void runs_deinit(struct runs *runs)
{
	free(runs->numbers);
	free(runs->threads);
	free(runs->starts);
}

struct selection selection_of_run(const struct selection *whole, const struct runs *runs,
				  size_t index)
{
	struct selection part = *whole;

	part.threads.items = runs->threads + runs->starts[index];
	part.threads.count = part.threads.capacity = runs->starts[index + 1] - runs->starts[index];
	return part;
}
