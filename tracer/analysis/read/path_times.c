#include "analysis/read/path_times.h"

#include <sys/param.h>

/* By path: the nanoseconds that hooks took within its self time. The caller frees them. */
static double *find_hook_times(struct retimer *retimer, const path_list *paths)
{
	const struct trace *trace = retimer->trace;
	double *times = NEW_ARRAY(double, paths->count);

	for (size_t i = 0; i < paths->count; i++) {
		const struct path *path = &paths->items[i];
		const uint64_t style = trace->site_kinds[path->site] & KIND_STYLE;
		const uint64_t parent_style =
			trace->site_kinds[paths->items[path->parent].site] & KIND_STYLE;
		const double calls = (double)path->figures.calls;

		/*
		 * Callees are not all children, so each is first taken to have its caller's style.
		 */
		times[i] +=
			calls * retimer_call_cost(retimer, style, true) +
			(double)path->figures.callees * retimer_call_cost(retimer, style, false);
		if (i)
			times[path->parent] +=
				calls * (retimer_call_cost(retimer, style, false) -
					 retimer_call_cost(retimer, parent_style, false));
	}
	return times;
}

static void add_figures(struct path_time *time, const struct path_sums *figures,
			const struct clock_choice *clock)
{
	uint64_t running = figures->self, paused = figures->paused;

	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		const uint64_t in_pause = clock->compensates ? figures->waited_in_pause[kind] : 0;

		running -= figures->waited[kind];
		paused -= MIN(paused, in_pause);
		time->waited[kind] += clock->cpu_only ? 0 : figures->waited[kind] - in_pause;
	}
	time->running += running - (clock->compensates ? MIN(running, paused) : 0);
}

struct path_time *find_path_times(struct trace *trace, uint32_t thread,
				  const struct clock_choice *clock)
{
	const path_list *paths = &trace->events.items[thread].paths;
	struct path_time *times = NEW_ARRAY(struct path_time, paths->count);
	AUTO_FREE uint32_t *hosts = NEW_ARRAY(uint32_t, paths->count);
	CLEANUP(retimer_deinit) struct retimer retimer;

	retimer_init(&retimer, trace, thread, clock);

	AUTO_FREE double *hooks = find_hook_times(&retimer, paths);

	for (uint32_t i = 0; i < paths->count; i++) {
		const struct path *path = &paths->items[i];

		hosts[i] = i && trace->sites.items[path->site].flags & SITE_UNTIMED ?
				   hosts[path->parent] :
				   i;
		add_figures(&times[hosts[i]], &path->figures, clock);
		hooks[hosts[i]] += hosts[i] != i ? hooks[i] : 0;
	}
	vector_each(sum, &trace->events.items[thread].path_samples) {
		uint64_t *running = &times[hosts[sum->path]].running;

		*running -= MIN(*running, interrupts_within(sum->count, sum->weight,
							    interrupt_cost(retimer.costs)));
	}
	for (size_t i = 0; i < paths->count; i++) {
		struct path_time *time = &times[i];

		time->host = hosts[i];
		time->hooks = hosts[i] == i ? (uint64_t)MIN(MAX(hooks[i], 0), 0x1p58) : 0;
		time->running -= MIN(time->running, time->hooks);
	}
	return times;
}
