/* What a traced call costs, from the samples that the runtime takes. */
#pragma once

#include "record/core/timebase.h"
#include "trace/writer.h"

#define COST_BUCKETS 160

/* Samples by their size, an eighth of an octave to a bucket, so that outliers can be left out. */
struct cost_bucket {
	uint64_t count, inside, whole;
	double squares;
};

/* The latest samples of one style. */
struct cost_window {
	uint64_t start; /* ticks */
	uint64_t count, whole;
};

/* Zero but for the first two fields to begin with. */
struct costs {
	const struct ftr_shared *shared;
	struct timebase *timebase;
	struct cost_window windows[HOOK_STYLES];
	VECTOR(struct trace_cost_sample) cost_samples; /* not yet written */
	uint64_t windows_closed, last_window_time;
	uint32_t last_sample;
	struct cost_bucket buckets[HOOK_STYLES][COST_BUCKETS];
	struct trace_cost current[HOOK_STYLES];
	uint32_t numbers[HOOK_STYLES]; /* in the trace */
};

enum hook_style style_of_site_kind(unsigned kind);

/* Takes the new samples, and updates the current figures. */
void costs_update(struct costs *costs);

/* Writes the current figures, and writes and frees the cost samples that have gathered. */
void costs_write(struct costs *costs, struct trace_writer *writer, uint32_t run);

/* Forgets the samples, for the next run. */
void costs_restart(struct costs *costs);
