#include "analysis/read/detours.h"

#include "trace/loader.h"
#include "trace/reader.h"

/* Each takes a site, and real programs have far fewer. */
#define MAX_DETOURS (1 << 20)

typedef VECTOR(struct trace_site) detour_list;

static bool is_hidden(const struct filter_setup *setup, uint32_t site)
{
	return setup->effects.items[site].actions & ACTION_HIDE;
}

static void find_detours(const struct selection *selection, uint32_t thread, detour_list *found)
{
	struct filter_setup *setup = selection->setup;
	struct trace *trace = selection->trace;
	/* For each open call: the first of the hidden calls that it ends, or 0 if it is shown. */
	AUTO_FREE VECTOR(uint32_t) firsts = { 0 };
	CLEANUP(reader_deinit) struct reader reader;
	struct event events[EVENT_BATCH];

	vector_push(&firsts, 0);
	reader_init(&reader, trace, thread, DEPTH_UNLIMITED);
	for (size_t count; (count = reader_next(&reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (event->flags & EVENT_PAUSE || !event->site) {
				firsts.count -= !(event->flags & EVENT_PAUSE);
				continue;
			}

			const uint32_t first = vector_last(&firsts);
			const bool hides = is_hidden(setup, event->site);

			vector_push(&firsts, hides ? first ?: event->site : 0);
			if (hides || !first || found->count == MAX_DETOURS ||
			    map_get(&setup->detours, map_key(first, event->site)))
				continue;
			map_put(&setup->detours, map_key(first, event->site),
				(uint32_t)(trace->sites.count + found->count));
			vector_push(found, trace->sites.items[event->site]);
			vector_last(found).original = event->site;
			vector_last(found).located_at = first;
		}
	}
}

void add_detours(struct selection *selection)
{
	struct filter_setup *setup = selection->setup;
	struct trace *trace = selection->trace;
	const size_t known = trace->sites.count;
	AUTO_FREE detour_list found = { 0 };
	bool hides_any = false;

	for (uint32_t site = 1; site < known; site++)
		hides_any |= is_hidden(setup, site);
	for (size_t i = 0; hides_any && i < selection->threads.count; i++)
		find_detours(selection, selection->threads.items[i], &found);
	if (!found.count)
		return;
	/* The last site stands for those that a damaged trace lacks. */
	vector_push(&found, (struct trace_site){ .original = known - 1 });
	trace_add_sites(trace, found.items, found.count);

	uint32_t **by_site = &selection->names.by_site;

	*by_site = must(reallocarray(*by_site, trace->sites.count, sizeof(**by_site)));
	for (uint32_t site = (uint32_t)known; site < trace->sites.count; site++) {
		const uint64_t original = trace->sites.items[site].original;

		(*by_site)[site] = (*by_site)[original];
		filter_setup_site(setup, site, setup->effects.items[original]);
	}
}
