#include "record/pipeline/accounting.h"

#include <sys/param.h>

/* A few entries tell the batch's mix of hooks. */
#define SAMPLED_ENTRIES 8

void accounting_deinit(struct spent *spent)
{
	vector_deinit(&spent->marks);
}

static uint64_t cost_of(const struct site_costs *costs, uint32_t site)
{
	return costs->costs->current[costs->styles[site]].whole;
}

static uint64_t typical_cost(const struct site_costs *costs, const struct event *events,
			     size_t count)
{
	uint64_t sum = 0, entries = 0;

	for (size_t i = 0; i < count; i++) {
		if (events[i].site && !events[i].flags) {
			sum += cost_of(costs, events[i].site);
			entries++;
			i += count / SAMPLED_ENTRIES;
		}
	}
	for (int style = 0; !sum && style < HOOK_STYLES; style++)
		sum = costs->costs->current[style].whole;
	return sum / (entries ?: 1);
}

void accounting_add(struct spent *spent, const struct site_costs *costs, const struct event *events,
		    size_t count, bool with_marks)
{
	bool is_lone_pause = count == 1 && events->flags & EVENT_PAUSE;

	spent->event_ps = is_lone_pause ? 0 : typical_cost(costs, events, count) / 2;
	if (with_marks)
		vector_push(&spent->marks, (struct overhead_mark){ events->time, spent->hooks_ps,
								   spent->pauses_ns });
	spent->hooks_ps += count * spent->event_ps;
	if (with_marks)
		vector_push(&spent->marks,
			    (struct overhead_mark){ events[count - 1].time, spent->hooks_ps,
						    spent->pauses_ns });
}

/* Nothing earlier will be asked for. */
static void skip_to(struct spent *spent, uint64_t time)
{
	struct overhead_mark *marks = spent->marks.items;

	while (spent->first_mark + 1 < spent->marks.count &&
	       marks[spent->first_mark + 1].time <= time)
		spent->first_mark++;
	if (spent->first_mark > spent->marks.count / 2) {
		spent->marks.count -= spent->first_mark;
		memmove(marks, marks + spent->first_mark, spent->marks.count * sizeof(*marks));
		spent->first_mark = 0;
	}
}

/* Within a batch, the cost is taken to be spread evenly. */
static uint64_t hooks_until(struct spent *spent, uint64_t time)
{
	skip_to(spent, time);

	const struct overhead_mark *mark = &spent->marks.items[spent->first_mark];

	if (spent->first_mark + 1 == spent->marks.count || time <= mark->time)
		return mark->ps;
	return mark->ps + (uint64_t)((double)(mark[1].ps - mark->ps) * (double)(time - mark->time) /
				     (double)(mark[1].time - mark->time));
}

uint64_t accounting_between(struct spent *spent, uint64_t start, uint64_t end)
{
	uint64_t before = hooks_until(spent, start) + spent->event_ps,
		 after = hooks_until(spent, end);

	return after > before ? (after - before) / 1000 : 0;
}

uint64_t accounting_until(struct spent *spent, uint64_t time)
{
	uint64_t ps = hooks_until(spent, time);

	return ps / 1000 + spent->marks.items[spent->first_mark].pauses_ns;
}
