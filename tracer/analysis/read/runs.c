#include "analysis/read/runs.h"

#include <assert.h>

#include "analysis/read/aggregate.h"
#include "analysis/read/sampled.h"

static uint64_t run_of(const struct trace *trace, uint32_t thread)
{
	return trace_thread_process(trace, thread)->run;
}

static int by_run_then_thread(const void *left, const void *right, void *trace)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(run_of(trace, a), run_of(trace, b)) ?: COMPARE(a, b);
}

static bool has_calls(const struct selection *selection, uint32_t thread)
{
	if (selection->trace->is_aggregate) {
		AUTO_FREE shown_path_list paths = aggregate_paths(selection, thread);

		return paths.count > 1;
	}

	struct event events[EVENT_BATCH];
	struct selection_reader reader;
	bool found = false;

	selection_reader_init(&reader, selection, thread, 0);
	for (size_t count; !found && (count = selection_read_sites(&reader, events));)
		for (size_t i = 0; i < count; i++)
			found |= !(events[i].flags & EVENT_PAUSE);
	selection_reader_deinit(&reader);
	return found;
}

static bool has_samples(const struct selection *selection, uint32_t thread)
{
	struct selection one = *selection;
	AUTO_SAMPLE_READER reader;
	struct sample sample;

	one.threads.items = &thread;
	one.threads.count = 1;
	sample_reader_init(&reader, &one);
	return selection->counter && sample_reader_next(&reader, &sample);
}

/* Where a thread has events, its samples alone are no sign of work in the selected part. */
static bool is_active(const struct selection *selection, uint32_t thread)
{
	return selection->trace->events.items[thread].blocks.count ? has_calls(selection, thread) :
								     has_samples(selection, thread);
}

/*
 * A run that lies outside a time range, say, would pull every median towards zero. So this keeps
 * only the runs in which some thread passes the test. If none does, it changes nothing, and fails.
 */
static bool keep_runs(struct runs *runs, bool (*test)(const struct selection *, uint32_t thread))
{
	uint32_t *threads = runs->all.threads.items;
	size_t kept = 0, kept_threads = 0;

	for (size_t i = 0; i < runs->count; i++) {
		size_t start = runs->starts[i], end = runs->starts[i + 1], at = start;

		while (at < end && !test(&runs->all, threads[at]))
			at++;
		if (at == end)
			continue;
		memmove(threads + kept_threads, threads + start, (end - start) * sizeof(*threads));
		runs->starts[kept++] = kept_threads;
		kept_threads += end - start;
	}
	if (!kept)
		return false;
	runs->idle = runs->count - kept;
	runs->count = kept;
	runs->all.threads.count = runs->starts[kept] = kept_threads;
	return true;
}

void runs_init_joined(struct runs *runs, const struct selection *selection)
{
	const size_t threads = selection->threads.count;

	*runs = (struct runs){ *selection, .count = 1,
			       .starts = NEW_ARRAY(size_t, (uint32_t)threads + 2UL) };
	runs->all.threads.items = NEW_ARRAY(uint32_t, threads);
	for (size_t i = 0; i < threads; i++)
		runs->all.threads.items[i] = selection->threads.items[i];
	runs->starts[1] = threads;
}

void runs_init_threads(struct runs *runs, const struct selection *selection)
{
	runs_init_joined(runs, selection);
	runs->count = selection->threads.count;
	runs->are_threads = true;
	for (size_t i = 0; i <= runs->count; i++)
		runs->starts[i] = i;
}

void runs_init(struct runs *runs, const struct selection *selection)
{
	const size_t count = selection->threads.count;

	runs_init_joined(runs, selection);

	uint32_t *threads = runs->all.threads.items;

	qsort_r(threads, count, sizeof(*threads), by_run_then_thread, selection->trace);
	for (size_t i = 1; i < count; i++)
		if (run_of(selection->trace, threads[i]) !=
		    run_of(selection->trace, threads[i - 1]))
			runs->starts[runs->count++] = i;
	runs->starts[runs->count] = count;
	if (runs->count > 1 && selection->setup && !keep_runs(runs, is_active) &&
	    !keep_runs(runs, has_samples))
		runs->starts[runs->count = 1] = count;
}

void runs_deinit(struct runs *runs)
{
	free(runs->all.threads.items);
	free(runs->starts);
}

struct selection runs_select(const struct runs *runs, size_t index)
{
	struct selection part = runs->all;

	assert(index < runs->count);
	part.threads.items += runs->starts[index];
	part.threads.count = runs->starts[index + 1] - runs->starts[index];
	return part;
}
