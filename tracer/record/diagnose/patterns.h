/* Says which patterns matched nothing, and which values could not be known. */
#pragma once

#include "record/core/notes.h"
#include "record/symbolize/actions.h"

void explain_rules(struct notes *notes, struct actions *actions);

/* A warning for a pattern of any option, which the caller frees. */
char *explain_unmatched_in(const struct actions *actions, const char *option,
			   const struct pattern *pattern, bool of_sources);
