#include "analysis/source/callers.h"

#include "analysis/read/aggregates.h"
#include "analysis/source/call_places.h"

struct locator {
	const struct selection *selection;
	struct images *images;
	struct place *lines; /* by site: those that the trace has */
	const bool *pooled; /* by site */
};

struct located_site {
	uint32_t site;
	struct neighbour callee;
};

static struct place *recorded_lines(const struct trace *trace)
{
	struct place *lines = NEW_ARRAY(struct place, trace->sites.count);

	vector_each(line, &trace->call_lines)
		if (line->source)
			lines[line->site] = (struct place){ trace->sources.items[line->source].path,
							    (uint32_t)line->line };
	return lines;
}

/* Sets only the place. A tail call's depends on its caller. */
static struct neighbour locate(const struct locator *locator, uint32_t number, uint32_t caller)
{
	const struct trace_site *site = &locator->selection->trace->sites.items[number];
	const struct logical_function *functions = locator->selection->names.functions.items;
	struct neighbour found = { .place = locator->lines[number], .flags = site->flags };

	if (locator->pooled[number])
		return (struct neighbour){ .is_pooled = true };
	if (found.place.file)
		return found;

	struct call_place place = call_place_of(locator->images, number,
						caller ? functions[caller].first_copy : NULL);

	if (place.place.file && place.place.line) {
		found.place = place.place;
	} else if (place.module) {
		found.module = place.module;
		found.address = place.address;
	}
	return found;
}

static int by_callee_and_place(const void *left, const void *right)
{
	const struct neighbour *a = &((const struct located_site *)left)->callee;
	const struct neighbour *b = &((const struct located_site *)right)->callee;

	return COMPARE(a->function, b->function)	     ?:
		       COMPARE(a->is_pooled, b->is_pooled)   ?:
		       COMPARE(a->flags, b->flags)	     ?:
		       COMPARE(a->place.line, b->place.line) ?:
		       COMPARE(a->module, b->module)	     ?:
		       COMPARE(a->address, b->address)	     ?:
		       strcmp(a->place.file ?: "", b->place.file ?: "");
}

/* Only the sites that matter are located, since that may take reading debug information. */
static void join_by_place(uint32_t *alike, const struct locator *locator, const bool *wanted)
{
	const struct selection *selection = locator->selection;
	AUTO_FREE VECTOR(struct located_site) sites = { 0 };
	AUTO_ARCS arcs;

	arcs_init(&arcs, selection, NULL);
	vector_each(arc, &arcs.all) {
		uint32_t callee = selection->names.by_site[arc->site];

		if (!wanted[arc->caller] && !wanted[callee])
			continue;
		vector_push(&sites,
			    (struct located_site){ arc->site, locate(locator, arc->site, 0) });
		vector_last(&sites).callee.function = callee;
	}
	vector_sort(&sites, by_callee_and_place);
	for (size_t i = 0, first = 0; i < sites.count; i++) {
		if (by_callee_and_place(&sites.items[first], &sites.items[i]))
			first = i;
		alike[sites.items[i].site] = sites.items[first].site;
	}
}

static void join_by_function(uint32_t *alike, const struct selection *selection)
{
	AUTO_FREE uint32_t *firsts = NEW_ARRAY(uint32_t, selection->names.functions.count);

	for (uint32_t site = 1; site < selection->trace->sites.count; site++) {
		uint32_t *first = &firsts[selection->names.by_site[site]];

		alike[site] = *first = *first ?: site;
	}
}

static void add_row(struct neighbours *neighbours, struct neighbour row, const struct arc *arc,
		    uint32_t callee, bool is_callee)
{
	row.subject = is_callee ? arc->caller : callee;
	row.function = is_callee ? callee : arc->caller;
	row.is_callee = is_callee;
	row.calls = arc->figures.calls;
	row.time = is_callee ? arc->figures.of_caller : arc->figures.of_callee;
	row.with_nested = arc->figures.total;
	row.self = arc->figures.self;
	vector_push(&neighbours->all, row);
}

void neighbours_init(struct neighbours *neighbours, const struct selection *selection,
		     const bool *wanted, bool by_place)
{
	AUTO_FREE struct place *lines = recorded_lines(selection->trace);
	AUTO_FREE uint32_t *alike = NEW_ARRAY(uint32_t, selection->trace->sites.count);
	AUTO_FREE bool *pooled = find_pooled_sites(selection->trace);
	struct locator locator = { selection, &neighbours->images, lines, pooled };
	AUTO_ARCS arcs;

	*neighbours = (struct neighbours){ 0 };
	images_init(&neighbours->images, selection->trace);
	join_by_function(alike, selection);
	if (by_place)
		join_by_place(alike, &locator, wanted);
	arcs_init_medians(&arcs, selection, alike);
	neighbours->runs = arcs.runs;
	vector_each(arc, &arcs.all) {
		uint32_t callee = selection->names.by_site[arc->site];

		if (!wanted[arc->caller] && !wanted[callee])
			continue;

		struct neighbour row = by_place ? locate(&locator, arc->site, arc->caller) :
						  (struct neighbour){ 0 };

		if (wanted[callee])
			add_row(neighbours, row, arc, callee, false);
		if (wanted[arc->caller])
			add_row(neighbours, row, arc, callee, true);
	}
}

void neighbours_deinit(struct neighbours *neighbours)
{
	vector_deinit(&neighbours->all);
	images_deinit(&neighbours->images);
}
