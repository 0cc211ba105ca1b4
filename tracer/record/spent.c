#include "record/spent.h"

#include <sys/param.h>

/* A few entries tell the batch's mix of hooks. */
#define SAMPLED_ENTRIES 8
/* Less than this waits for a later event, to keep the trace small. */
#define LEAST_UNSHOWN_PS 250000

void spent_deinit(struct spent *spent)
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

void spent_add(struct spent *spent, const struct site_costs *costs, const struct event *events,
	       size_t count, bool with_marks)
{
	uint64_t ps = count * typical_cost(costs, events, count) / 2;

	if (with_marks)
		vector_push(&spent->marks, (struct spent_by){ events->time, spent->ps });
	spent->ps += ps;
	if (with_marks)
		vector_push(&spent->marks, (struct spent_by){ events[count - 1].time, spent->ps });
}

/* Within a batch, the cost is taken to be spread evenly. Times must not fall between calls. */
static uint64_t spent_at(struct spent *spent, uint64_t time)
{
	struct spent_by *marks = spent->marks.items;

	while (spent->first_mark + 1 < spent->marks.count &&
	       marks[spent->first_mark + 1].time <= time)
		spent->first_mark++;
	if (spent->first_mark > spent->marks.count / 2) {
		spent->marks.count -= spent->first_mark;
		memmove(marks, marks + spent->first_mark, spent->marks.count * sizeof(*marks));
		spent->first_mark = 0;
	}

	const struct spent_by *mark = &marks[spent->first_mark];

	if (spent->first_mark + 1 == spent->marks.count || time <= mark->time)
		return mark->ps;
	return mark->ps + (uint64_t)((double)(mark[1].ps - mark->ps) * (double)(time - mark->time) /
				     (double)(mark[1].time - mark->time));
}

uint64_t spent_unshown(struct spent *spent, const struct site_costs *costs,
		       const struct event *kept)
{
	if (kept->flags & EVENT_PAUSE) {
		spent->shown_ps += 1000ULL * kept->paused;
		return 0;
	}

	uint64_t ps = spent_at(spent, kept->time), unshown = ps - MIN(ps, spent->shown_ps);

	unshown = unshown < LEAST_UNSHOWN_PS ? 0 : unshown / 1000;
	spent->shown_ps += unshown * 1000;
	if (kept->site && !(kept->flags & EVENT_RESUMED))
		spent->shown_ps += cost_of(costs, kept->site);
	return unshown;
}
