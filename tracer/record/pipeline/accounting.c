#include "record/pipeline/accounting.h"

#include "base/error.h"

/* A few entries tell the batch's mix of hooks. */
#define SAMPLED_ENTRIES 4
/* In a shorter gap between two events, a pause would cost more space than it is worth. */
#define MIN_PAUSE_GAP 256

void accounting_deinit(struct accounting *accounting)
{
	vector_deinit(&accounting->marks);
}

static uint64_t typical_cost(const struct accounting *accounting, const struct event *events,
			     size_t count)
{
	const struct trace_cost *current = accounting->costs->current;
	const uint8_t *styles = accounting->actions->symbolizer->styles.items;
	uint64_t sum = 0, entries = 0;

	for (size_t i = count > 2; i < count; i++) {
		if (events[i].site && !events[i].flags) {
			const bool read_no_clock =
				i && events[i].time == events[i - 1].time &&
				untimer_has_untimed(accounting->untimer, events[i].site);

			sum += current[read_no_clock ? HOOK_UNTIMED : styles[events[i].site]].whole;
			entries++;
			i += count / SAMPLED_ENTRIES;
		}
	}
	for (int style = 0; !sum && style < HOOK_STYLES; style++)
		sum = current[style].whole;
	return sum / (entries ?: 1);
}

static void add_mark(struct accounting *accounting, uint64_t time)
{
	if (accounting->actions->filters)
		vector_push(&accounting->marks, (struct overhead_mark){ time, accounting->hooks_ps,
									accounting->pauses_ns });
}

void accounting_count_hooks(struct stage *stage, struct event *events, size_t count,
			    struct cursor *annotations)
{
	struct accounting *accounting = STAGE_OWNER(stage, struct accounting, counting);
	const bool is_lone_pause = count == 1 && events->flags & EVENT_PAUSE;

	accounting->event_ps = is_lone_pause ? 0 : typical_cost(accounting, events, count) / 2;
	add_mark(accounting, events->time);
	accounting->hooks_ps += count * accounting->event_ps;
	add_mark(accounting, events[count - 1].time);
	stage_pass_on(stage, events, count, annotations);
}

/* Drops the marks before the time, since no earlier time will be asked for. */
static void skip_to(struct accounting *accounting, uint64_t time)
{
	struct overhead_mark *marks = accounting->marks.items;

	while (accounting->first_mark + 1 < accounting->marks.count &&
	       marks[accounting->first_mark + 1].time <= time)
		accounting->first_mark++;
	if (accounting->first_mark > accounting->marks.count / 2) {
		vector_drop(&accounting->marks, accounting->first_mark);
		accounting->first_mark = 0;
	}
}

/* Within a batch, the cost is taken to be spread evenly. */
static uint64_t hooks_until(struct accounting *accounting, uint64_t time)
{
	skip_to(accounting, time);

	const struct overhead_mark *mark = &accounting->marks.items[accounting->first_mark];

	if (accounting->first_mark + 1 == accounting->marks.count || time <= mark->time)
		return mark->ps;
	return mark->ps + (uint64_t)((double)(mark[1].ps - mark->ps) * (double)(time - mark->time) /
				     (double)(mark[1].time - mark->time));
}

/* Nanoseconds in the hooks of the calls that were dropped between two events. */
static uint64_t dropped_between(struct accounting *accounting, uint64_t start, uint64_t end)
{
	uint64_t before = hooks_until(accounting, start) + accounting->event_ps,
		 after = hooks_until(accounting, end);

	return after > before ? (after - before) / 1000 : 0;
}

/* Nanoseconds in hooks and pauses up to an event. */
static uint64_t overhead_until(struct accounting *accounting, uint64_t time)
{
	uint64_t ps = hooks_until(accounting, time);

	return ps / 1000 + accounting->marks.items[accounting->first_mark].pauses_ns;
}

static bool is_tracer_work(const struct event *event)
{
	return (event->flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE &&
	       event_pause_kind(event) == PAUSE_IN_TRACER;
}

void accounting_add_pauses(struct stage *stage, struct event *events, size_t count,
			   struct cursor *annotations)
{
	struct accounting *accounting = STAGE_OWNER(stage, struct accounting, restoring);
	struct event *first = events, *end = events + count;
	uint64_t last = accounting->last_passed;

	/* A pause before the thread's first call would only move the thread's start. */
	while (!last && first < end && (first->flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE)
		first++;
	if (first == end)
		return;
	if (!last)
		accounting->before_first = overhead_until(accounting, first->time);
	/* The pauses of dropped calls join their hooks' pause, or each would take room in the
	 * trace. */
	if (last && accounting->last_drop > last) {
		for (; first < end && is_tracer_work(first); first++)
			accounting->held_ns += first->paused;
		if (first == end)
			return;
	}
	/* Under a filter that keeps many calls, most batches follow no dropped call. */
	for (struct event *event = accounting->last_drop > last ? first : end; event < end;
	     last = event++->time) {
		if (likely(event->time - last < MIN_PAUSE_GAP && !accounting->held_ns) || !last)
			continue;
		uint64_t ns = dropped_between(accounting, last, event->time) + accounting->held_ns;

		if (ns < MIN_PAUSE_GAP / 2 && !accounting->held_ns)
			continue;
		accounting->held_ns = 0;
		if (event > first)
			stage_pass_on(stage, first, (size_t)(event - first), annotations);
		first = event;
		for (struct event pause; ns; ns -= pause.paused) {
			pause = event_pause(PAUSE_IN_TRACER, event->time, ns);
			stage_pass_on(stage, &pause, 1, annotations);
		}
	}
	stage_pass_on(stage, first, (size_t)(end - first), annotations);
	accounting->last_passed = end[-1].time;
	accounting->before_last = overhead_until(accounting, accounting->last_passed);
}

uint64_t accounting_tracer_time(const struct accounting *accounting)
{
	return accounting->actions->filters ? accounting->before_last - accounting->before_first :
					      accounting->hooks_ps / 1000 + accounting->pauses_ns;
}
