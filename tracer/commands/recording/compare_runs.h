/* Records two commands in turns, so that both meet the machine in the same moods. */
#pragma once

#include "analysis/diff/diff.h"
#include "record/recorder.h"

struct contest {
	char **commands[2];
	uint32_t count, warmups; /* with a count of 0, as many rounds as the limits need */
	const struct diff_request *request;
	bool shows_output;
	struct record_request *recording; /* but for its command and its path */
	const struct selection_request *reading; /* with no rules or words */
};

/* Stops at the first run that fails. No file is left, even if a signal ends the process. */
bool alternate_runs(const struct contest *contest, struct series series[2]);
