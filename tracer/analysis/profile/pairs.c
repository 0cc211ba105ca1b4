#include "analysis/profile/pairs.h"

#include "analysis/profile/medians.h"
#include "base/error.h"

struct counting {
	struct pairs *pairs;
	struct map numbers; /* by both functions: the pair's index plus one */
	struct metrics *counts; /* by the pair's index */
	VECTOR(uint32_t) latest; /* for the thread and each open call: its last callee, or 0 */
};

static inline void count_pair(struct counting *counting, uint32_t first, uint32_t second)
{
	struct pairs *pairs = counting->pairs;
	uint64_t key = map_key(first, second);
	uint32_t number = map_get(&counting->numbers, key);

	if (unlikely(!number)) {
		vector_push(&pairs->all, (struct pair){ first, second, 0 });
		number = (uint32_t)pairs->all.count;
		map_put(&counting->numbers, key, number);
	}
	metrics_add(counting->counts, METRIC_CALLS, FIGURE_SELF, number - 1, 1);
}

static inline void count_event(struct counting *counting, const struct event *event)
{
	uint32_t latest = vector_last(&counting->latest);

	if (event->site) {
		if (likely(!(event->flags & EVENT_RESUMED)))
			count_pair(counting, latest, event->site);
		vector_last(&counting->latest) = event->site;
		vector_push(&counting->latest, 0);
		return;
	}
	if (latest)
		count_pair(counting, latest, 0);
	counting->latest.count--;
	/* What comes next runs on another stack. */
	if (unlikely(is_stack_switch(event->flags)))
		vector_last(&counting->latest) = 0;
}

static void count_thread(struct counting *counting, const struct selection *selection,
			 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	counting->latest.count = 0;
	vector_push(&counting->latest, 0);
	selection_reader_init(&reader, selection, thread, 0);
	for (size_t count; (count = selection_read(&reader, events));)
		for (const struct event *event = events; event < events + count; event++)
			if (likely(!(event->flags & EVENT_PAUSE)))
				count_event(counting, event);
	selection_reader_deinit(&reader);
	if (counting->latest.items[0])
		count_pair(counting, counting->latest.items[0], 0);
}

/* Functions are numbered in the order of their names. */
static int most_frequent_first(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return COMPARE(b->count, a->count)	   ?:
		       COMPARE(a->first, b->first) ?:
						     COMPARE(a->second, b->second);
}

static bool count_run(void *context, const struct run *run, struct metrics *rows)
{
	struct counting *counting = context;

	counting->counts = rows;
	vector_each(thread, &run->selection.threads)
		count_thread(counting, &run->selection, *thread);
	return true;
}

void pairs_init(struct pairs *pairs, const struct selection *selection)
{
	struct counting counting = { .pairs = pairs };
	AUTO_METRICS counts = { 0 };
	AUTO_RUNS runs;

	runs_init(&runs, selection);
	*pairs = (struct pairs){ .runs = runs.count };
	take_medians(&counts, &runs, count_run, &counting);
	for (size_t i = 0; i < pairs->all.count; i++)
		pairs->all.items[i].count = calls_of(&counts, i);
	vector_sort(&pairs->all, most_frequent_first);
	map_deinit(&counting.numbers);
	vector_deinit(&counting.latest);
}

void pairs_deinit(struct pairs *pairs)
{
	vector_deinit(&pairs->all);
}
