#include "analysis/read/aggregate.h"

#include <assert.h>
#include <sys/param.h>

#include "base/map.h"
#include "filter/filter_fast.h"

/* By path: the nanoseconds that hooks took within its self time. The caller frees them. */
static double *find_hook_times(const struct selection *selection, uint32_t thread)
{
	const struct trace *trace = selection->trace;
	const path_list *paths = &trace->events.items[thread].paths;
	double *times = NEW_ARRAY(double, paths->count);
	CLEANUP(retimer_deinit) struct retimer retimer;

	retimer_init(&retimer, trace, thread, &selection->clock);
	for (size_t i = 0; i < paths->count; i++) {
		const struct path *path = &paths->items[i];
		const uint64_t style = trace->sites.items[path->site].style;
		const uint64_t parent_style =
			trace->sites.items[paths->items[path->parent].site].style;
		const double calls = (double)path->figures.calls;

		/*
		 * Callees are not all children, so each is first taken to have its caller's style.
		 */
		times[i] +=
			calls * retimer_call_cost(&retimer, style, true) +
			(double)path->figures.callees * retimer_call_cost(&retimer, style, false);
		if (i)
			times[path->parent] +=
				calls * (retimer_call_cost(&retimer, style, false) -
					 retimer_call_cost(&retimer, parent_style, false));
	}
	return times;
}

static void add_self_time(struct shown_path *sum, const struct path_sums *figures,
			  const struct clock_choice *clock, double hooks)
{
	uint64_t running = figures->self, paused = figures->paused;

	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		const uint64_t in_pause = clock->compensates ? figures->waited_in_pause[kind] : 0;
		const uint64_t waited = clock->cpu_only ? 0 : figures->waited[kind] - in_pause;

		running -= figures->waited[kind];
		paused -= MIN(paused, in_pause);
		sum->waited[kind] += waited;
		sum->self += waited;
	}
	if (clock->compensates) {
		running -= MIN(running, paused);
		running -=
			hooks < (double)running ? MIN((uint64_t)MAX(hooks, 0), running) : running;
	}
	sum->self += running;
}

shown_path_list aggregate_paths(const struct selection *selection, uint32_t thread)
{
	const path_list *paths = &selection->trace->events.items[thread].paths;
	const struct filter_setup *setup = selection->setup;
	const uint32_t depth = MIN(selection->depth, MAX_LEVELS);
	AUTO_FREE double *hook_times = find_hook_times(selection, thread);
	AUTO_FREE uint32_t *states = NEW_ARRAY(uint32_t, paths->count); /* of the filter */
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, paths->count);
	shown_path_list shown = { 0 };

	assert(selection->trace->is_aggregate);
	vector_grow(&shown, 1);
	states[0] = outermost_state(setup ? setup->actions : 0, depth);
	for (uint32_t i = 0; i < paths->count; i++) {
		const struct path *path = &paths->items[i];
		const uint32_t site = path->site ?: selection->trace->aggregate.merged_site;
		const uint32_t kind =
			setup && site < setup->kinds.count ? setup->kinds.items[site] : SHOWN;

		if (i)
			states[i] = state_under(states[path->parent], kind, true, depth);
		images[i] = states[i] & SHOWN ? (uint32_t)shown.count : images[path->parent];
		if (states[i] & SHOWN)
			vector_push(&shown, (struct shown_path){ images[path->parent], site,
								 path->flags & PATH_RESUMED,
								 .calls = path->figures.calls });
		add_self_time(&shown.items[images[i]], &path->figures, &selection->clock,
			      hook_times[i]);
	}
	return shown;
}

static void mark_pooled_sites(bool *pooled, const struct trace *trace, const path_list *paths)
{
	CLEANUP(map_deinit) struct map first_sites = { 0 };

	vector_each(path, paths) {
		if (!(path->flags & PATH_RECURSIVE))
			continue;

		const uint64_t key =
			(uint64_t)path->parent << 32 | trace->sites.items[path->site].function;
		const uint32_t first = map_get(&first_sites, key);

		if (!first)
			map_put(&first_sites, key, path->site);
		else if (first != path->site)
			pooled[first] = pooled[path->site] = true;
	}
}

bool *find_pooled_sites(const struct trace *trace)
{
	bool *pooled = NEW_ARRAY(bool, trace->sites.count);

	vector_each(thread, &trace->events)
		mark_pooled_sites(pooled, trace, &thread->paths);
	return pooled;
}

bool has_pooled_sites(const struct trace *trace)
{
	AUTO_FREE bool *pooled = find_pooled_sites(trace);

	return memchr(pooled, true, trace->sites.count);
}
