/* A profile with all that a plain one leaves out for speed: waits, inlined calls, distributions. */
#pragma once

#include "analysis/statistics/distribution.h"
#include "analysis/profile/profile.h"

/* Either of the last two may be NULL. The table is added to. Needs profile_deinit. */
void detailed_profile_init(struct profile *profile, const struct selection *selection,
			   const struct grouping *grouping, duration_table *durations);
