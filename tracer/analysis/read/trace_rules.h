/* Applying the user's rules to a trace that has been recorded. */
#pragma once

#include "analysis/read/names.h"
#include "filter/filter.h"

/* Gives each site its effect, finds when tracing is switched, and warns of unmatched patterns. */
bool apply_rules_to_trace(struct filter_setup *setup, struct rules *rules, struct trace *trace,
			  const struct names *names);

/* Only notes which rules match this trace, so that a second trace gives no warning of them. */
void mark_matching_rules(struct rules *rules, const struct trace *trace, enum demangling style);
