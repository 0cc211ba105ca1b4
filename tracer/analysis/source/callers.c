#include "analysis/source/callers.h"

#include <xxhash.h>

#include "analysis/read/aggregate.h"
#include "analysis/source/call_locations.h"

struct locator {
	const struct selection *selection;
	struct images *images;
	struct source_location *lines; /* by site: those that the trace has */
	const bool *pooled; /* by site */
	const bool *wanted; /* by function */
};

static struct source_location *recorded_lines(const struct trace *trace)
{
	struct source_location *lines = NEW_ARRAY(struct source_location, trace->sites.count);

	vector_each(line, &trace->call_lines)
		if (line->source)
			lines[line->site] =
				(struct source_location){ trace->sources.items[line->source].path,
							  (uint32_t)line->line };
	return lines;
}

static bool may_hide_inlined(const struct rules *rules)
{
	return rules && (rules_actions(rules) & ACTION_HIDE || rules_need_sources(rules));
}

/* Moves out of the inlined functions that the filters hide, as it would out of their calls. */
static void leave_hidden_scopes(const struct locator *locator, struct call_location *location)
{
	struct scopes *scopes = &image_of(locator->images, location->module)->scopes;

	for (const struct scope *scope = location->scope; scope && scope->outer;
	     scope = scope->outer) {
		const struct function_facts facts = {
			scope_symbol(scope),
			.module = locator->selection->trace->modules.items[location->module].path,
			.file = scope_definition(scopes, scope).file ?: "",
		};

		if (!(rules_apply(locator->selection->rules, &facts, false, NULL).actions &
		      ACTION_HIDE))
			return;
		location->location = scope_call(scopes, scope);
	}
}

/* The location of a tail call depends on its caller. */
static struct call_origin locate(const struct locator *locator, uint32_t number, uint32_t caller)
{
	const struct trace_site *sites = locator->selection->trace->sites.items;
	const struct logical_function *functions = locator->selection->names.functions.items;
	const bool may_move = may_hide_inlined(locator->selection->rules);

	number = (uint32_t)sites[number].located_at ?: number;

	struct call_origin found = { .location = locator->lines[number],
				     .flags = sites[number].flags & ~SITE_UNTIMED };

	if (locator->pooled[number])
		return (struct call_origin){ .is_pooled = true };
	if (found.location.file && !may_move)
		return found;

	struct call_location location = call_location_of(
		locator->images, number, caller ? functions[caller].first_copy : NULL);

	if (may_move && location.scope)
		leave_hidden_scopes(locator, &location);
	if (location.location.file && location.location.line) {
		found.location = location.location;
	} else if (location.module && !found.location.file) {
		found.module = location.module;
		found.address = location.address;
	}
	return found;
}

/* Only the sites that matter are located, since that may take reading debug information. */
static uint64_t find_location(void *context, uint32_t caller, uint32_t site)
{
	const struct locator *locator = context;

	if (!locator->wanted[caller] && !locator->wanted[locator->selection->names.by_site[site]])
		return 1;

	const struct call_origin origin = locate(locator, site, 0);
	const char *file = origin.location.file ?: "";
	const uint64_t numbers[] = { origin.location.line, origin.module, origin.address,
				     origin.flags, origin.is_pooled };

	return map_key_of(file, strlen(file), XXH3_64bits(numbers, sizeof(numbers))) ?: 1;
}

static void add_edge(struct call_edges *edges, const struct arc *arc, struct call_origin origin,
		     bool is_callee)
{
	vector_push(&edges->all,
		    (struct call_edge){ .subject = is_callee ? arc->caller : arc->callee,
					.is_callee = is_callee,
					.function = is_callee ? arc->callee : arc->caller,
					.is_sampled = arc->is_sampled,
					.calls = arc->figures.calls,
					.time = is_callee ? arc->figures.of_caller :
							    arc->figures.of_callee,
					.with_nested = arc->figures.total,
					.origin = origin });
}

bool call_edges_init(struct call_edges *edges, const struct selection *selection,
		     const bool *wanted, bool by_location)
{
	AUTO_FREE struct source_location *lines = recorded_lines(selection->trace);
	AUTO_FREE bool *pooled = find_pooled_sites(selection->trace);
	struct locator locator = { selection, &edges->images, lines, pooled, wanted };
	AUTO_RUNS runs;

	runs_init(&runs, selection);
	*edges = (struct call_edges){ .runs = runs.count };
	images_init(&edges->images, selection->trace);
	if (!arcs_init(&edges->arcs, &runs, by_location ? find_location : NULL, &locator))
		return false;
	vector_each(arc, &edges->arcs.all) {
		if (!wanted[arc->caller] && !wanted[arc->callee])
			continue;

		const struct call_origin origin = arc->site ?
							  locate(&locator, arc->site, arc->caller) :
							  (struct call_origin){ 0 };

		if (wanted[arc->callee])
			add_edge(edges, arc, origin, false);
		if (wanted[arc->caller])
			add_edge(edges, arc, origin, true);
	}
	return true;
}

void call_edges_deinit(struct call_edges *edges)
{
	vector_deinit(&edges->all);
	arcs_deinit(&edges->arcs);
	images_deinit(&edges->images);
}
