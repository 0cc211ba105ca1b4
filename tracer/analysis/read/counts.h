/*
 * The calls that a budget has counted and not timed. A trace has their number for each thread and
 * function, and neither their times nor their callers.
 */
#pragma once

#include "analysis/read/selection.h"

/* Whether a filter chooses calls by their times or their callers, which counts cannot follow. */
bool selection_narrows_counts(const struct selection *selection);

/* Whether the selection has the calls of a SITE_COUNTED site. */
bool selection_has_counts_of(const struct selection *selection, uint32_t site);

/* Whether the function is <counted calls>, which stands for their unknown callers. */
bool selection_lists_counts(const struct selection *selection, uint32_t function);

/* How many of the trace's functions ended on each step, and the chosen threads' counted calls. */
struct step_totals {
	size_t timed, counted, off;
	uint64_t calls;
};

struct step_totals step_totals_of(const struct selection *selection);
