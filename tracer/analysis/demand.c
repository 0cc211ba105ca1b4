#include "analysis/demand.h"

#include <sys/param.h>

#include "analysis/retime.h"
#include "base/error.h"
#include "base/map.h"
#include "base/units.h"
#include "trace/reader.h"

/* The rest of a longer pause is a preemption, or set-up that does not grow with the sites. */
#define LONGEST_FIRST_VISIT (50 * NS_PER_US)

struct timed_call {
	uint64_t start;
	uint32_t site;
};

struct census {
	struct demand *demand;
	uint64_t calls, first_visits, first_visit_pauses, other_pauses;
	struct map visited; /* by process and site */

	/* Of the thread in hand. */
	uint64_t process, pause;
	VECTOR(bool) are_first; /* the open calls */
	VECTOR(struct timed_call) open;
};

static bool count_call(struct census *census, uint32_t site)
{
	uint64_t key = census->process << 32 | site;

	census->calls++;
	census->demand->sites[site].calls++;
	if (map_get(&census->visited, key))
		return false;
	map_put(&census->visited, key, 1);
	census->first_visits++;
	census->demand->sites[site].first_visits++;
	return true;
}

/* A pause comes just before the event whose hook made it. Exit hooks have first visits too. */
static void count_events(struct census *census, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (event->flags & EVENT_PAUSE) {
			if (event_pause_kind(event) == PAUSE_IN_TRACER)
				census->pause += event->paused;
			continue;
		}

		bool is_first = event->site ? !(event->flags & EVENT_RESUMED) &&
						      count_call(census, event->site) :
					      census->are_first.items[--census->are_first.count];

		if (event->site)
			vector_push(&census->are_first, is_first);
		if (is_first)
			census->first_visit_pauses += MIN(census->pause, LONGEST_FIRST_VISIT);
		else
			census->other_pauses += census->pause;
		census->pause = 0;
	}
}

static void time_events(struct census *census, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (event->flags & EVENT_PAUSE)
			continue;
		if (event->site) {
			vector_push(&census->open, (struct timed_call){ event->time, event->site });
			continue;
		}

		struct timed_call call = census->open.items[--census->open.count];

		census->demand->sites[call.site].time += event->time - call.start;
		if (!census->open.count)
			census->demand->own_time += event->time - call.start;
	}
}

static void count_thread(struct census *census, struct trace *trace, uint32_t thread)
{
	struct event events[EVENT_BATCH], retimed[EVENT_BATCH + RETIME_SLACK];
	struct reader reader;
	struct retimer retimer;

	census->process = trace->threads.items[thread].process;
	census->pause = 0;
	reader_init(&reader, trace, thread, DEPTH_UNLIMITED);
	reader.with_tracer_work = true;
	retimer_init(&retimer, trace, thread,
		     &(struct clock_choice){ .hook_share = 1, .compensates = true });
	for (size_t count; (count = reader_next(&reader, events));) {
		count_events(census, events, count);
		time_events(census, retimed, retime(&retimer, events, count, retimed));
	}
	retimer_deinit(&retimer);
	reader_deinit(&reader);
}

/* The mean over the runs. A style that was not measured is taken to be the dearest. */
static void find_call_costs(struct demand *demand, const struct trace *trace, double extra)
{
	double sums[HOOK_STYLES] = { 0 }, counts[HOOK_STYLES] = { 0 }, dearest = 0;

	vector_each(cost, &trace->costs) {
		double ns = (double)cost->whole / 1000;

		sums[cost->style] += ns;
		counts[cost->style] += ns > 0;
		dearest = MAX(dearest, ns);
	}
	for (int style = 0; style < HOOK_STYLES; style++)
		demand->call_cost[style] =
			extra + (counts[style] > 0 ? sums[style] / counts[style] : dearest);
}

bool demand_init(struct demand *demand, struct trace *trace)
{
	struct census census = { .demand = demand };

	*demand = (struct demand){ .sites = NEW_ARRAY(struct site_demand, trace->sites.count) };
	for (uint32_t thread = 1; thread < trace->threads.count; thread++)
		count_thread(&census, trace, thread);
	map_deinit(&census.visited);
	vector_deinit(&census.are_first);
	vector_deinit(&census.open);
	if (!census.calls)
		return fail("there are no calls to choose from");
	if (!calibration_error(trace))
		return fail("the trace does not say what its hooks cost; record it again");
	demand->first_visit_cost = (double)census.first_visit_pauses / (double)census.first_visits;
	find_call_costs(demand, trace, (double)census.other_pauses / (double)census.calls);
	return true;
}

void demand_deinit(struct demand *demand)
{
	free(demand->sites);
}
