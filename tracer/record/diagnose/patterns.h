/* Says which patterns matched nothing, and which values could not be known. */
#pragma once

#include "record/core/notes.h"
#include "record/symbolize/plans.h"

void explain_rules(struct notes *notes, const struct plans *plans, bool shows_samples);

/*
 * Warns that the pattern of any option matched nothing, after so many earlier ones. The hint ends
 * the warning.
 */
void explain_pattern(struct notes *notes, const struct plans *plans, const char *option,
		     const struct pattern *pattern, bool of_sources, const char *hint,
		     size_t earlier);
