/* Says which patterns matched nothing, and which values could not be known. */
#pragma once

#include "record/recording.h"

void explain_rules(struct recording *recording);

/* A warning for a pattern of any option, which the caller frees. */
char *explain_unmatched_in(struct recording *recording, const char *option,
			   const struct pattern *pattern, bool of_sources);
