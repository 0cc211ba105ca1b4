#include "filter/filter_fast.h"

#include <sys/param.h>

#include "base/error.h"

/*
 * Follows events for as long as they are plain, and gives the low byte of each one's state. If
 * scoped is false, it also stops at a site that changes the scope, and is about twice as fast.
 */
__attribute__((always_inline)) static inline size_t follow_plain(struct filter *filter,
								 const struct event *events,
								 size_t count, uint8_t *states,
								 bool scoped)
{
	const uint32_t *kinds = filter->setup->kinds.items, depth = filter->depth, on = filter->on;
	const uint64_t sites = filter->setup->kinds.count;
	struct filter_frame *top = &vector_last(&filter->frames);
	size_t i = 0;

	for (; i < count; i++) {
		const uint64_t site = events[i].plain_site;

		if (unlikely(site >= sites))
			break;

		const uint32_t leaving = site == 0, parent = top->state, kind = kinds[site];
		const uint32_t child =
			scoped ? state_under(parent, kind, on, depth) :
				 (parent & -ADMITTED & ~WANTED) -
					 (kind & on & (parent >= LEVEL)) * (LEVEL - SHOWN);
		const uint32_t state = child ^ only_if(leaving, child ^ parent);

		if (unlikely((state & (HAS_MATCH | HAS_PAUSES)) |
				     (kind & (scoped ? HAS_MATCH : ~SHOWN)) ||
			     (state & (WANTED | SHOWN)) == WANTED))
			break;
		top[1] = (struct filter_frame){ child, (uint32_t)site };
		top += 1 - 2 * (ptrdiff_t)leaving;
		states[i] = (uint8_t)state;
	}
	filter->frames.count = (size_t)(top - filter->frames.items) + 1;
	return i;
}

/*
 * A run of events whose sites are all of one kind. Its depths count from the top frame at its
 * start.
 */
struct uniform_run {
	size_t count;
	ptrdiff_t lowest, highest, last;
};

/*
 * The run ends at the first event that is not plain, or whose site's kind differs under the mask.
 */
__attribute__((noinline)) static struct uniform_run measure_run(const struct filter_setup *setup,
								const struct event *events,
								size_t count, uint32_t mask,
								uint32_t wanted)
{
	const uint32_t *kinds = setup->kinds.items;
	const uint64_t sites = setup->kinds.count;
	struct uniform_run run = { 0 };

	for (; run.count < count; run.count++) {
		const uint64_t site = events[run.count].plain_site;

		if (unlikely(site >= sites || only_if(site, (kinds[site] & mask) ^ wanted)))
			break;
		run.last += site ? 1 : -1;
		run.lowest = MIN(run.lowest, run.last);
		run.highest = MAX(run.highest, run.last);
	}
	return run;
}

/* Replaces the frames that a run has ended with those that it leaves open. */
static void skip_run(struct filter *filter, const struct event *events, struct uniform_run run)
{
	struct filter_frame *base = &vector_last(&filter->frames) + run.lowest;
	const ptrdiff_t opened = run.last - run.lowest;
	const struct event *event = events + run.count;

	for (ptrdiff_t depth = opened, exits = 0; depth;) {
		exits += (--event)->site ? -1 : 1;
		if (unlikely(exits < 0)) {
			base[depth--].site = event->site;
			exits = 0;
		}
	}
	for (struct filter_frame *frame = base + 1; frame <= base + opened; frame++)
		frame->state = state_under(frame[-1].state, filter->setup->kinds.items[frame->site],
					   true, filter->depth);
	filter->frames.count += (size_t)run.last;
}

/*
 * Like follow_plain, for as long as every call is sure to be shown. Calls that end within such a
 * run need no frame, so no event depends on the one before.
 */
static size_t follow_shown(struct filter *filter, const struct event *events, size_t count,
			   uint8_t *states)
{
	const struct filter_frame *top = &vector_last(&filter->frames);
	const uint32_t mask = SHOWN | HAS_MATCH | HAS_PAUSES | CLOSED | WANTED;
	const uint32_t alike = SHOWN | (top->state & WANTED);

	if (!filter->on || (top->state & mask) != alike)
		return 0;

	const struct uniform_run run = measure_run(filter->setup, events, count, mask, alike);
	const uint32_t min_levels = MIN(filter->depth, filter->setup->min_levels);

	if (run.highest - run.lowest > min_levels)
		return 0;
	for (ptrdiff_t at = 0; at >= run.lowest; at--)
		if ((top[at].state & mask) != alike || top[at].state / LEVEL < run.highest - at)
			return 0;
	skip_run(filter, events, run);
	memset(states, (int)alike, run.count);
	return run.count;
}

static uint8_t bits_in_all(const uint8_t *states, size_t count)
{
	uint64_t all = UINT64_MAX, word;
	size_t i = 0;

	for (; i + sizeof(word) <= count; i += sizeof(word)) {
		memcpy(&word, states + i, sizeof(word));
		all &= word;
	}
	for (; i < count; i++)
		all &= states[i] | ~(uint64_t)UINT8_MAX;
	for (int bits = 32; bits >= 8; bits /= 2)
		all &= all >> bits;
	return (uint8_t)all;
}

/*
 * A call whose entry is not yet committed has had all its callees dropped, so that entry is the
 * last of the output. The two minimum times are for ordinary calls, and for those that -C wants.
 */
static void put_timed(struct filter *filter, const struct event *events, size_t count,
		      const uint8_t *states, const uint64_t minimum[2])
{
	struct event *output = filter->events.items;
	size_t end = filter->events.count, committed = filter->committed;

	for (size_t i = 0; i < count; i++) {
		const struct event event = events[i];
		const size_t shown = states[i] & SHOWN, ends = shown & (event.site == 0);
		const size_t dropped = ends & (end > committed) &
				       (event.time - output[end - (end > 0)].time <
					minimum[!!(states[i] & WANTED)]);

		output[end] = event;
		end += shown - 2 * dropped;
		committed += (end - committed) & -(ends & ~dropped);
	}
	filter->events.count = end;
	filter->committed = committed;
}

/*
 * Dropping begins with a leaf, so if no leaf after the first event is too short, every call stays.
 * A call that takes at least `enough` surely stays.
 */
static bool has_short_leaf(const struct event *events, size_t count, const uint8_t *states,
			   const uint64_t minimum[2], uint64_t enough)
{
	for (size_t i = 1; enough && i < count; i++) {
		const uint64_t time = events[i].time - events[i - 1].time;

		if (unlikely(time < enough) && (events[i - 1].site != 0) & (events[i].site == 0) &
						       (time < minimum[!!(states[i] & WANTED)]))
			return true;
	}
	return false;
}

static void put_plain(struct filter *filter, const struct event *events, size_t count,
		      const uint8_t *states)
{
	const uint64_t minimum[] = { min_time(filter),
				     filter->before_window ? FILTER_FOREVER : filter->time };
	const uint8_t common = bits_in_all(states, count);
	const bool timed = holds_back(filter), whole = common & SHOWN;

	if (timed && (!whole || has_short_leaf(events, count, states, minimum,
					       minimum[!!(common & WANTED)]))) {
		put_timed(filter, events, count, states, minimum);
		return;
	}
	/* Exits at the start may end calls that are still held back. */
	for (; timed && count && !events->site; count--)
		put_timed(filter, events++, 1, states++, minimum);

	struct event *output = filter->events.items;
	size_t start = filter->events.count, end = start, committed = 0;

	if (whole) {
		memcpy(output + start, events, count * sizeof(*events));
		end += count;
	}
	for (size_t i = 0; !whole && i < count; i++) {
		output[end] = events[i];
		end += states[i] & SHOWN;
	}
	for (committed = end; timed && committed > start && output[committed - 1].site;)
		committed--;
	filter->events.count = end;
	filter->committed = committed > start || !timed ? committed : filter->committed;
}

size_t filter_take_plain(struct filter *filter, const struct event *events, size_t count)
{
	uint8_t states[EVENT_BATCH];

	count = MIN(count, EVENT_BATCH);
	vector_reserve(&filter->frames, count);
	vector_reserve(&filter->events, count);

	size_t taken = follow_shown(filter, events, count, states);

	taken += follow_plain(filter, events + taken, count - taken, states + taken, false);
	if (taken < count && !events[taken].flags)
		taken += follow_plain(filter, events + taken, count - taken, states + taken, true);
	put_plain(filter, events, taken, states);
	return taken;
}
