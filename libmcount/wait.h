/*
 * Waiting for the recorder, which is safe in hooks:
 *
 *	for (struct wait wait = { .answers = ... }; wait_goes_on(&wait);) { if (answered) break;
 *ask; }
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero but for the first field to begin with. */
struct wait {
	const uint32_t *answers; /* a futex that the recorder increments */
	uint32_t ticket;
	bool has_begun;
	unsigned idle_checks; /* in a row, at which the recorder had not run */
	uint64_t recorder_time;
};

/*
 * Sleeps until there may be an answer, but not the first time. False if the session is over; or if
 * tracing is off, and the recorder has not run for a few seconds.
 */
bool wait_goes_on(struct wait *wait);
