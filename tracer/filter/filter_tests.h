/* What the filter asks about a call's values. See filter_setup_effect too. */
#pragma once

#include "filter/filter.h"

/* A call that seems to weigh more has asked for the impossible, as malloc(-1) does. */
#define MAX_WEIGHT 0x1p44

/* Whether the entry is of a call that goes on, and has no arguments for its conditions. */
bool lacks_first_arguments(const struct filter_setup *setup, uint32_t site, uint32_t flags,
			   struct cursor items);

/* At the exit, which has these items. Returns the actions that the result has set off. */
uint32_t late_effect_settle(struct late_effect *late, const struct filter_setup *setup,
			    uint32_t site, struct cursor items);

/*
 * A fast path for calls that are dropped although they have values. It takes events up to the first
 * that needs another path, and returns how many.
 */
size_t filter_drop_tested(struct filter *filter, const struct event *events, size_t count,
			  struct cursor *annotations);

struct judges filter_judges(const struct filter_setup *setup);
