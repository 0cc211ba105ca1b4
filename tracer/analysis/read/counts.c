#include "analysis/read/counts.h"

/* -F is left out, since it keeps all calls of the functions that it names. */
static bool goes_by_context(const struct selection *selection)
{
	const struct filter_setup *setup = selection->setup;

	return selection->depth != DEPTH_UNLIMITED ||
	       (setup && (setup->actions & ACTIONS_BY_CONTEXT & ~ACTION_FILTER || setup->time ||
			  setup->starts_off || setup->from || setup->until != FILTER_FOREVER));
}

bool selection_narrows_counts(const struct selection *selection)
{
	return goes_by_context(selection) ||
	       (selection->setup && selection->setup->actions & ACTION_FILTER);
}

bool selection_has_counts_of(const struct selection *selection, uint32_t site)
{
	const struct filter_setup *setup = selection->setup;
	const uint32_t actions =
		setup && site < setup->effects.count ? setup->effects.items[site].actions : 0;

	return !goes_by_context(selection) && !(actions & ACTIONS_CONCEAL) &&
	       (!selection_narrows_counts(selection) || actions & ACTION_FILTER);
}

bool selection_lists_counts(const struct selection *selection, uint32_t function)
{
	const uint32_t site = selection->trace->counts_site;

	return site && function == selection->names.by_site[site];
}

struct step_totals step_totals_of(const struct selection *selection)
{
	struct step_totals totals = { 0 };

	vector_each(function, &selection->names.functions) {
		totals.timed +=
			function->is_called && function->first_copy->module && !function->step;
		totals.counted += function->step == STEP_COUNTED;
		totals.off += function->step == STEP_OFF;
	}
	vector_each(thread, &selection->threads) {
		const struct number_list *counts = &selection->trace->threads.items[*thread].counts;

		for (size_t i = 0; i < counts->count; i += 2)
			totals.calls += counts->items[i + 1];
	}
	return totals;
}
