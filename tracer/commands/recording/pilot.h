/* --max-overhead: a first run, which decides what the recording traces. */
#pragma once

#include "options/options.h"
#include "record/recorder.h"

/* All zero is no budget. */
struct pilot {
	double share;
	bool is_for_comparison;
	size_t kept, functions;
	double unseen_share; /* of hidden calls, which the recording cannot measure */
};

extern const struct option_spec pilot_specs[]; /* struct pilot */

/*
 * Given a budget, runs the program and narrows the request. Returns 0 to go on, or else the status
 * to exit with. It leaves no file behind.
 */
int pilot_run(struct pilot *pilot, struct record_request *request);

/* Given a budget, says what was kept, and what overhead the recording has. */
void pilot_report(const struct pilot *pilot, const char *path);
