#include "analysis/read/aggregate.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/read/path_times.h"
#include "base/map.h"
#include "filter/filter_fast.h"

static void add_self_time(struct shown_path *sum, const struct trace *trace,
			  const struct path *path, const struct path_time *time,
			  const struct correction *corrections)
{
	const uint64_t function = trace->sites.items[path->site].function;

	sum->self += corrections ? corrected(corrections[function], time->running, path_doubt(time),
					     time->hooks) :
				   time->running;
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		sum->waited[kind] += time->waited[kind];
		sum->self += time->waited[kind];
	}
}

shown_path_list aggregate_paths(const struct selection *selection, uint32_t thread)
{
	AUTO_FREE uint32_t *images =
		NEW_ARRAY(uint32_t, selection->trace->events.items[thread].paths.count);

	return aggregate_paths_with_images(selection, thread, images);
}

shown_path_list aggregate_paths_with_images(const struct selection *selection, uint32_t thread,
					    uint32_t *images)
{
	const path_list *paths = &selection->trace->events.items[thread].paths;
	const struct filter_setup *setup = selection->setup;
	const uint32_t depth = MIN(selection->depth, MAX_LEVELS);
	const struct correction *corrections =
		selection->corrector ?
			corrections_for(selection->corrector, thread, &selection->clock) :
			NULL;
	AUTO_FREE struct path_time *times =
		find_path_times(selection->trace, thread, &selection->clock);
	AUTO_FREE uint32_t *states = NEW_ARRAY(uint32_t, paths->count); /* of the filter */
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
		add_self_time(&shown.items[images[i]], selection->trace, path, &times[i],
			      corrections);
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
