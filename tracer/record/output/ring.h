/* The flight recorder's snapshots: when they are taken, and what they are called. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/output/destination.h"
#include "trace/records.h"

struct recording;
struct snapshots;

/*
 * Gives the recording a ring; its writer must be in memory. The last snapshot goes to the
 * destination, and others beside it. Most limits those of triggers and crashes; 0 is the default.
 */
void snapshots_start(struct recording *recording, struct destination *destination,
		     uint64_t ring_size, uint32_t most);
void snapshots_destroy(struct snapshots *snapshots);

/* For the main loop, ring or not: saves those that are due. The time is CLOCK_MONOTONIC. */
void snapshots_tend(struct recording *recording, uint64_t now);

/* Saves the last, and gives the writer that file's size, calls and error. */
void snapshots_finish(struct recording *recording, struct trace_end *end);

/*
 * Saves what the ring holds now, and says so on stderr. The cause goes in the file, and completes
 * "taken ...", as in "by ftr control". The answer, which the caller frees, is the file's absolute
 * path if the result is true, and otherwise why there is none. It drains every stream, so it is
 * for the main loop only.
 */
bool snapshot_request(struct recording *recording, const char *cause, char **answer);

/*
 * The same for a request that the program made at this time of the trace. It is saved soon, within
 * the limits that triggers have, and may be called while notices are being taken.
 */
void snapshot_request_soon(struct recording *recording, const char *cause, uint64_t time);
