/*
 * The flight recorder's memory: the ring, and the records that its blocks still need. The rest is
 * forgotten as threads and processes come and go. snapshot.h says when it is saved.
 */
#pragma once

#include "record/output/destination.h"
#include "record/recording.h"
#include "trace/memory_records.h"
#include "trace/ring.h"

struct flight {
	struct block_ring ring;
	VECTOR(struct process *) living;
	size_t processes_seen;
	uint64_t sift_at; /* this many records */
};

void flight_deinit(struct flight *flight);

/*
 * Notes which threads and processes have ended. Gives one that has crashed since, or NULL. It takes
 * the news, unless the run is over.
 */
const struct process *flight_note_ends(struct flight *flight, struct recording *recording,
				       bool is_over);

/* Forgets what no block needs, if enough has gathered. Pointers to ended processes may lapse. */
void flight_forget(struct flight *flight, struct recording *recording);

/*
 * Saves the ring up to the snapshot's time, and completes the snapshot. The saving needs its end.
 * The file is a new one at the path, or the destination's if that is NULL. Every stream must have
 * been flushed. Returns an errno, or 0.
 */
int flight_save(struct flight *flight, struct recording *recording, struct trace_snapshot *snapshot,
		struct trace_saving *saving, struct destination *destination, const char *path);
