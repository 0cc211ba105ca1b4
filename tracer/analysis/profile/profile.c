#include "analysis/profile/profile.h"

#include <sys/param.h>

#include "base/error.h"

/* One cache line, and all that a call's end touches. */
struct counter {
	_Alignas(64) uint64_t calls;
	uint64_t outermost, total_sum, self_sum;
	uint64_t total_min, total_max, self_min, self_max;
};

struct open_call {
	uint64_t start;
	uint64_t in_callees;
	uint32_t function;
	uint32_t flags;
};

struct counting {
	bool with_extremes;
	const uint32_t
		*groups; /* by function; if not NULL, each group is counted as one function */
	struct counter *counters;
	uint32_t *nesting; /* how many calls of each function are open */
	struct tally *tallies;
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
};

static inline void count_exit(const struct counting *counting, struct open_call *call,
			      uint64_t time)
{
	struct counter *counter = &counting->counters[call->function];
	uint64_t total = time - call->start, self = total - call->in_callees;

	call[-1].in_callees += total;
	counter->outermost += --counting->nesting[call->function] ? 0 : total;
	if (unlikely(call->flags & EVENT_RESUMED)) {
		counting->tallies[call->function].self += self;
		return;
	}
	counter->calls++;
	counter->total_sum += total;
	counter->self_sum += self;
	if (!counting->with_extremes)
		return;
	counter->total_min = MIN(counter->total_min, total);
	counter->total_max = MAX(counter->total_max, total);
	counter->self_min = MIN(counter->self_min, self);
	counter->self_max = MAX(counter->self_max, self);
}

/* Returns the number of calls that began. */
static uint64_t count_events(struct counting *counting, const struct event *events, size_t count)
{
	vector_reserve(&counting->stack, count);

	struct open_call *top = &vector_last(&counting->stack);
	/* A copy, which stores through its pointers cannot change. */
	const struct counting tables = *counting;
	uint64_t calls = 0;

	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(event->flags & EVENT_PAUSE))
			continue;
		if (event->site) {
			*++top = (struct open_call){ event->time, 0, event->site, event->flags };
			tables.nesting[top->function]++;
			calls += !(event->flags & EVENT_RESUMED);
		} else {
			count_exit(&tables, top--, event->time);
		}
	}
	counting->stack.count = (size_t)(top - counting->stack.items) + 1;
	return calls;
}

/* A pass of its own, so that a profile with no grouping pays nothing for each event. */
static void replace_by_groups(const uint32_t *groups, struct event *events, size_t count)
{
	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = groups[event->site];
}

static struct tally count_thread(struct counting *counting, const struct selection *selection,
				 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct tally tally = { 0 };
	struct selection_reader reader;
	uint64_t first = UINT64_MAX;

	counting->stack.count = 0;
	vector_grow(&counting->stack, 1);
	selection_reader_init(&reader, selection, thread);
	for (size_t count; (count = selection_read(&reader, events));) {
		if (counting->groups)
			replace_by_groups(counting->groups, events, count);
		first = MIN(first, events[0].time);
		tally.total = events[count - 1].time - first;
		tally.calls += count_events(counting, events, count);
	}
	selection_reader_deinit(&reader);
	tally.self = counting->stack.items[0].in_callees;
	return tally;
}

static void fill_tally(struct tally *tally, const struct counter *counter)
{
	tally->calls = counter->calls;
	tally->total = counter->outermost;
	tally->self += counter->self_sum;
	if (counter->calls) {
		tally->total_spread = (struct spread){ counter->total_sum, counter->total_min,
						       counter->total_max };
		tally->self_spread =
			(struct spread){ counter->self_sum, counter->self_min, counter->self_max };
	}
}

static void spread_add(struct spread *spread, uint64_t time, bool is_first)
{
	spread->sum += time;
	spread->min = is_first ? time : MIN(spread->min, time);
	spread->max = MAX(spread->max, time);
}

void tally_count_call(struct tally *tally, uint64_t total, uint64_t self)
{
	spread_add(&tally->total_spread, total, !tally->calls);
	spread_add(&tally->self_spread, self, !tally->calls);
	tally->calls++;
}

void profile_init(struct profile *profile, const struct selection *selection,
		  const struct grouping *grouping, bool with_extremes)
{
	size_t functions = grouping ? grouping->groups.count : selection->names.functions.count;

	*profile = (struct profile){
		.functions = NEW_ARRAY(struct tally, functions),
		.count = functions,
		.threads = NEW_ARRAY(struct tally, selection->threads.count),
	};

	struct counting counting = {
		.with_extremes = with_extremes,
		.groups = grouping ? grouping->by_function : NULL,
		.counters = must(
			aligned_alloc(sizeof(struct counter), functions * sizeof(struct counter))),
		.nesting = NEW_ARRAY(uint32_t, functions),
		.tallies = profile->functions,
	};

	uint64_t least = with_extremes ? UINT64_MAX : 0;

	for (size_t i = 0; i < functions; i++)
		counting.counters[i] = (struct counter){ .total_min = least, .self_min = least };
	for (size_t i = 0; i < selection->threads.count; i++) {
		profile->threads[i] =
			count_thread(&counting, selection, selection->threads.items[i]);
		profile->calls += profile->threads[i].calls;
		profile->time += profile->threads[i].self;
	}
	for (size_t i = 0; i < functions; i++)
		fill_tally(&profile->functions[i], &counting.counters[i]);
	free(counting.counters);
	free(counting.nesting);
	vector_deinit(&counting.stack);
}

void profile_deinit(struct profile *profile)
{
	free(profile->functions);
	free(profile->threads);
}
