#include "analysis/overhead/estimate.h"

#include <sys/param.h>

#include "analysis/read/retime.h"
#include "analysis/read/waiting.h"
#include "base/error.h"
#include "base/map.h"
#include "base/units.h"

/*
 * The rest of a longer pause is a preemption, or set-up that does not grow with the number of
 * sites.
 */
#define LONGEST_FIRST_VISIT (50 * NS_PER_US)

/*
 * A process's earliest sites pay for the fresh pages of the runtime's tables, and cost several
 * times as much as later ones. A run within a budget has few others.
 */
#define EARLY_SITES 1000

enum visit {
	VISIT_AGAIN,
	VISIT_EARLY,
	VISIT_LATE
};

struct timed_call {
	uint64_t start;
	uint32_t site;
};

struct census {
	struct estimate *estimate;
	uint64_t calls, early_visits, early_pauses, other_pauses;
	uint64_t *visits; /* by process */
	struct map visited; /* by process and site */

	/* These describe the thread that is being read. */
	uint64_t process, pause, preempted;
	VECTOR(enum visit) open_visits;
	VECTOR(struct timed_call) open;
};

static enum visit count_call(struct census *census, uint32_t site)
{
	uint64_t key = census->process << 32 | site;

	census->calls++;
	census->estimate->sites[site].calls++;
	if (map_get(&census->visited, key))
		return VISIT_AGAIN;
	map_put(&census->visited, key, 1);
	census->estimate->sites[site].first_visits++;
	if (census->visits[census->process]++ >= EARLY_SITES)
		return VISIT_LATE;
	census->early_visits++;
	return VISIT_EARLY;
}

/* A pause comes just before the event whose hook made it. Exit hooks have first visits too. */
static void count_events(struct census *census, const struct event *events, size_t count)
{
	vector_reserve(&census->open_visits, EVENT_BATCH);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->flags & EVENT_PAUSE) {
			if (event_pause_kind(event) == PAUSE_IN_TRACER)
				census->pause += event->paused;
			continue;
		}

		enum visit visit = VISIT_AGAIN;

		if (!event->site)
			visit = census->open_visits.items[--census->open_visits.count];
		else if (!(event->flags & EVENT_RESUMED))
			visit = count_call(census, event->site);
		if (event->site)
			vector_push(&census->open_visits, visit);
		if (visit == VISIT_EARLY)
			census->early_pauses += MIN(census->pause, LONGEST_FIRST_VISIT);
		else if (visit == VISIT_AGAIN)
			census->other_pauses += census->pause;
		census->pause = 0;
	}
}

/*
 * Time that was lost to other programs would swell the budget, and the next run will not lose the
 * same.
 */
static void time_events(struct census *census, const struct event *events, size_t count)
{
	vector_reserve(&census->open, EVENT_BATCH);
	for (const struct event *event = events; event < events + count; event++) {
		uint64_t time = event->time - census->preempted;

		if (event->flags & EVENT_PAUSE) {
			if (event_pause_kind(event) == PAUSE_PREEMPTED)
				census->preempted += event->paused;
			continue;
		}
		if (event->site) {
			vector_push(&census->open, (struct timed_call){ time, event->site });
			continue;
		}

		struct timed_call call = census->open.items[--census->open.count];

		census->estimate->sites[call.site].time += time - call.start;
		if (!census->open.count)
			census->estimate->own_time += time - call.start;
	}
}

static void count_thread(struct census *census, struct trace *trace, uint32_t thread)
{
	struct event events[EVENT_BATCH], retimed[EVENT_BATCH + RETIME_SLACK];
	struct reader reader;
	struct wait_merger merger = { 0 };
	struct retimer retimer;

	census->process = trace->threads.items[thread].process;
	census->pause = census->preempted = 0;
	reader_init(&reader, trace, thread, DEPTH_UNLIMITED);
	reader.with_tracer_work = true;
	if (trace_has_waits(trace))
		wait_merger_init(&merger, trace, thread, 0);
	retimer_init(&retimer, trace, thread,
		     &(struct clock_choice){ .hook_share = 1, .compensates = true });
	for (size_t count; (count = wait_merger_next(&merger, &reader, events));) {
		count_events(census, events, count);
		time_events(census, retimed, retime(&retimer, events, count, retimed));
	}
	retimer_deinit(&retimer);
	wait_merger_deinit(&merger);
	reader_deinit(&reader);
}

/* Each cost is the mean over the runs. A style that was not measured is taken to be the dearest. */
static void find_call_costs(struct estimate *estimate, const struct trace *trace, double extra)
{
	double sums[HOOK_STYLES] = { 0 }, counts[HOOK_STYLES] = { 0 }, dearest = 0;

	vector_each(cost, &trace->costs) {
		double ns = (double)cost->whole / 1000;

		sums[cost->style] += ns;
		counts[cost->style] += ns > 0;
		dearest = MAX(dearest, ns);
	}
	for (int style = 0; style < HOOK_STYLES; style++)
		estimate->call_cost[style] =
			extra + (counts[style] > 0 ? sums[style] / counts[style] : dearest);
}

static uint64_t find_own_error(const struct estimate *estimate, const struct trace *trace)
{
	double tracer_time = 0;

	vector_each(thread, &trace->threads)
		tracer_time += (double)thread->tracer_time;
	return (uint64_t)MIN(calibration_error(trace) * tracer_time,
			     (double)estimate->own_time / 2);
}

bool estimate_init(struct estimate *estimate, struct trace *trace)
{
	AUTO_FREE uint64_t *visits = NEW_ARRAY(uint64_t, trace->processes.count);
	struct census census = { .estimate = estimate, .visits = visits };

	*estimate =
		(struct estimate){ .sites = NEW_ARRAY(struct site_estimate, trace->sites.count) };
	for (uint32_t thread = 1; thread < trace->threads.count; thread++)
		count_thread(&census, trace, thread);
	map_deinit(&census.visited);
	vector_deinit(&census.open_visits);
	vector_deinit(&census.open);
	if (!census.calls)
		return fail("there are no calls to choose from");
	if (!calibration_error(trace))
		return fail("the trace does not say what its hooks cost; record it again");
	estimate->own_error = find_own_error(estimate, trace);
	estimate->first_visit_cost = (double)census.early_pauses / (double)census.early_visits;
	find_call_costs(estimate, trace, (double)census.other_pauses / (double)census.calls);
	return true;
}

void estimate_deinit(struct estimate *estimate)
{
	free(estimate->sites);
}
