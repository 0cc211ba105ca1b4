#include "analysis/read/unfold.h"

#include <sys/param.h>

void unfolding_init(struct unfolding *unfolding, const struct trace *trace, uint32_t thread,
		    const struct clock_choice *clock, bool with_waits, uint32_t max_depth)
{
	const struct thread_events *events = &trace->events.items[thread];
	const size_t count = events->paths.count;
	CLEANUP(retimer_deinit) struct retimer retimer;

	*unfolding = (struct unfolding){
		.trace = trace,
		.paths = events->paths.items,
		.clock = *clock,
		.with_waits = with_waits,
		.max_depth = max_depth,
		.first_child = NEW_ARRAY(uint32_t, count),
		.next_sibling = NEW_ARRAY(uint32_t, count),
		.step = count > 1 ? UNFOLD_ENTRY : UNFOLD_DONE,
		.path = 1,
		.time = events->path_span.first_time * trace->time_unit,
	};
	retimer_init(&retimer, trace, thread, clock);
	memcpy(unfolding->halves, retimer.halves, sizeof(retimer.halves));
	for (uint32_t i = (uint32_t)count; i-- > 1;) {
		const uint32_t parent = unfolding->paths[i].parent;

		unfolding->next_sibling[i] = unfolding->first_child[parent];
		unfolding->first_child[parent] = i;
	}
}

void unfolding_deinit(struct unfolding *unfolding)
{
	free(unfolding->first_child);
	free(unfolding->next_sibling);
}

/* Nanoseconds that the hooks of one call from the path's site take, inside it or outside. */
static double hook_cost(const struct unfolding *unfolding, uint32_t path, bool inside)
{
	const uint64_t style = unfolding->trace->sites.items[unfolding->paths[path].site].style;

	return unfolding->halves[style][inside] * 2 / 1000.0;
}

/* Its callees differ from its children only by recursion, or where paths were merged. */
static double hooks_within(const struct unfolding *unfolding, uint32_t path)
{
	const struct path_sums *figures = &unfolding->paths[path].figures;
	double ns = (double)figures->calls * hook_cost(unfolding, path, true);
	double others = (double)figures->callees;

	for (uint32_t child = unfolding->first_child[path]; child;
	     child = unfolding->next_sibling[child]) {
		const double calls = (double)unfolding->paths[child].figures.calls;

		ns += calls * hook_cost(unfolding, child, false);
		others -= calls;
	}
	return MAX(ns + others * hook_cost(unfolding, path, false), 0);
}

static void begin_self(struct unfolding *unfolding)
{
	const struct path_sums *figures = &unfolding->paths[unfolding->path].figures;
	const bool compensates = unfolding->clock.compensates;
	uint64_t running = figures->self, paused = figures->paused;

	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		const uint64_t in_pause = compensates ? figures->waited_in_pause[kind] : 0;

		running -= figures->waited[kind];
		paused -= MIN(paused, in_pause);
		unfolding->waiting[kind] =
			unfolding->clock.cpu_only ? 0 : figures->waited[kind] - in_pause;
	}
	if (compensates) {
		const double hooks = hooks_within(unfolding, unfolding->path);

		running -= MIN(running, paused);
		running -= hooks < (double)running ? MIN((uint64_t)hooks, running) : running;
	}
	unfolding->running = running;
	unfolding->step = UNFOLD_SELF;
}

/* False once the self time is spent. */
static bool give_wait(struct unfolding *unfolding, struct event *event)
{
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		uint64_t *left = &unfolding->waiting[kind];

		if (*left && unfolding->with_waits) {
			*event = event_pause(kind == WAIT_BLOCKED ? PAUSE_BLOCKED : PAUSE_PREEMPTED,
					     0, *left);
			*left -= event->paused;
			event->time = unfolding->time += event->paused;
			return true;
		}
		unfolding->time += *left;
		*left = 0;
	}
	unfolding->time += unfolding->running;
	return false;
}

static struct event entry_of(const struct unfolding *unfolding, uint32_t number, uint32_t flags)
{
	return (struct event){ .time = unfolding->time,
			       .site = unfolding->paths[number].site ?:
					       unfolding->trace->aggregate.merged_site,
			       .flags = flags };
}

static void move_on(struct unfolding *unfolding)
{
	const uint32_t sibling = unfolding->next_sibling[unfolding->path];

	unfolding->path = sibling ?: unfolding->paths[unfolding->path].parent;
	if (sibling)
		unfolding->step = UNFOLD_ENTRY;
	else if (!unfolding->path)
		begin_self(unfolding);
}

/* False if the step has no event. */
static bool take_step(struct unfolding *unfolding, struct event *event)
{
	const uint32_t path = unfolding->path;

	*event = (struct event){ .time = unfolding->time };
	switch (unfolding->step) {
	case UNFOLD_ENTRY:
		*event = entry_of(unfolding, path,
				  path << EVENT_PATH_SHIFT |
					  (unfolding->paths[path].flags & PATH_RESUMED));
		begin_self(unfolding);
		return unfolding->depth++ < unfolding->max_depth;
	case UNFOLD_SELF:
		if (give_wait(unfolding, event))
			return true;
		unfolding->step = !path			       ? UNFOLD_LAST_ENTRY :
				  unfolding->first_child[path] ? UNFOLD_ENTRY :
								 UNFOLD_EXIT;
		unfolding->path = unfolding->first_child[path] ?: path;
		return false;
	case UNFOLD_EXIT:
		move_on(unfolding);
		return --unfolding->depth < unfolding->max_depth;
	case UNFOLD_LAST_ENTRY:
		/* The time between outermost calls is the thread's only if something follows it. */
		*event = entry_of(unfolding, path, EVENT_RESUMED);
		unfolding->step = UNFOLD_LAST_EXIT;
		return true;
	default:
		unfolding->step = UNFOLD_DONE;
		return true;
	}
}

size_t unfolding_next(struct unfolding *unfolding, struct event events[EVENT_BATCH])
{
	size_t count = 0;

	while (count < EVENT_BATCH && unfolding->step != UNFOLD_DONE)
		count += take_step(unfolding, &events[count]);
	return count;
}
