/* The state of one recording, which the files of this folder share. For one thread. */
#pragma once

#include "record/control.h"
#include "record/core/costs.h"
#include "record/core/processes.h"
#include "record/core/segment.h"
#include "record/core/timebase.h"
#include "record/core/toggles.h"
#include "record/output/aggregate.h"
#include "record/output/disabled_intervals.h"
#include "record/output/file.h"
#include "record/perf/sampler.h"
#include "record/perf/waiters.h"
#include "record/pipeline/repair.h"
#include "record/pipeline/tally.h"
#include "record/ptrace/tracees.h"
#include "record/stream/forks.h"
#include "record/symbolize/plans.h"
#include "record/symbolize/symbolizer.h"

struct snapshots;
struct stream;

#define KNOWN_WORD_BITS 10
#define MAX_PROGRAM_WARNINGS 32

/* How a captured word was last shown at some entry or exit. */
struct known_word {
	uint64_t word;
	uint32_t tag;
	ftr_file_page page;
	uint8_t annotations[24]; /* counted */
};

struct recording {
	struct shared_segment segment;
	struct timebase timebase;
	struct trace_writer writer;
	struct size_limit limit;
	struct aggregate aggregate;
	struct symbolizer symbolizer;
	struct costs costs;
	struct actions actions;
	struct plans plans;
	struct repair repair;
	struct processes processes;
	struct forks forks;
	struct waiters waiters;
	struct sampler sampler;
	struct tracees tracees;
	struct turns turns;
	struct stretches stretches;
	struct control control;
	struct running_tally tally;
	struct snapshots *snapshots; /* NULL without --ring */
	bool has_refused_snapshot;

	VECTOR(struct stream *) streams; /* those that have not ended */
	struct stream *owners[FTR_CHUNKS]; /* of each stream's current chunk */
	index_list posts;
	byte_buffer payload, annotations; /* scratch */
	struct known_word known_words[1 << KNOWN_WORD_BITS];
	uint64_t warnings[MAX_PROGRAM_WARNINGS]; /* hashes of those that have been given */

	uint64_t threads;
	uint32_t run; /* its number in the trace */
	/* The rest are of this run. */
	uint64_t drained_chunks; /* closed ones */
	uint64_t paused; /* nanoseconds, over all threads */
	uint64_t overwritten; /* chunks and events that made no sense */
	bool header_overwritten; /* so the counters there mean nothing */
};
