/*
 * Waiting for the recorder, which is safe in hooks. A caller loops while wait_continues() returns
 * true. In each round it looks for its answer, leaves the loop if the answer is there, and
 * otherwise posts its request.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The caller sets the first field, and leaves the others zero. */
struct wait {
	const uint32_t *answers; /* a futex that the recorder increments */
	uint32_t ticket;
	bool has_begun;
	/* How many checks in a row have found that the recorder had not run. */
	unsigned idle_checks;
	uint64_t recorder_time;
};

/*
 * Sleeps until there may be an answer, except on the first call. Returns false if the session is
 * over. It also does if the recorder has not run for a few seconds, and either tracing is off or
 * the program was not started for the sake of its trace.
 */
bool wait_continues(struct wait *wait);
