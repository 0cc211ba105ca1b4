/*
 * The flight recorder's memory: the ring of blocks, and the records that those blocks still need.
 * Other records are forgotten as threads and processes come and go. ring.h decides when it is
 * saved.
 */
#pragma once

#include "record/output/output.h"
#include "trace/ring.h"

/* Zero but for the output and the ring's size to begin with. */
struct flight {
	struct output *output;
	struct block_ring ring;
	VECTOR(struct process *) living;
	size_t processes_seen;
	uint64_t sift_at; /* records are next sifted when there are this many */
	struct map needed; /* while they are: the processes that must stay */
};

void flight_deinit(struct flight *flight);

/*
 * Asks the kernel which processes are gone. Their last notices must be taken before the next step.
 */
void flight_check_processes(struct flight *flight);

/* Writes the ends of those processes. Returns one of them that has crashed, or NULL. */
const struct process *flight_note_ends(struct flight *flight);

/* Forgets what no block needs, if enough has gathered. Pointers to ended processes may lapse. */
void flight_forget(struct flight *flight);

/*
 * Saves the ring up to the snapshot's time, and completes the snapshot. The saving needs its end.
 * The file is a new one at the path, or the destination's if the path is NULL. Every thread must
 * have been flushed. Returns an errno, or 0.
 */
int flight_save(struct flight *flight, struct trace_snapshot *snapshot, struct trace_saving *saving,
		const char *path);
