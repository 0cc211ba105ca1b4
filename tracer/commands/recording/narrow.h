/* What a budget does to a request to record: for its pilot, and then for the recording. */
#pragma once

#include "analysis/overhead/budget.h"
#include "record/recorder.h"

/* Puts -P . before any -U, if there is no -P and the executable has no hooks. */
void patch_if_bare(struct record_request *request);

/*
 * One run, with only the filters that save time, so that every hook that costs is seen. For a
 * process of its own: the rules that it drops are not freed.
 */
void widen_for_pilot(struct record_request *request);

bool narrow_to_budget(struct record_request *request, const struct budget *budget, double share);
