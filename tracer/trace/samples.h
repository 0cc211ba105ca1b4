/* Writes and reads samples: where one thread was each time that a counter overflowed. */
#pragma once

#include "base/map.h"
#include "trace/sideband.h"

struct sample {
	uint64_t time; /* nanoseconds, as in events */
	uint32_t sampled_address, counter;
	uint64_t weight; /* how much of the counter the sample stands for */
};

/* Adds to a BLOCK_SAMPLES. A sample that is earlier than the last gets the last one's time. */
void sample_put(struct sideband_encoder *encoder, struct sample sample);

/*
 * Gives the next sample at or after the time, or returns false. Whatever the file holds, samples
 * are in order, their references are in range, and their weights are at most MAX_SAMPLE_WEIGHT.
 */
bool sample_take(struct sideband_reader *reader, uint64_t from, struct sample *sample);

#define MAX_SAMPLE_WEIGHT (1ULL << 36)

/* Adds samples up for an aggregate, by part and sampled address. All zero is empty. */
typedef KEYED_VECTOR(struct summed_samples {
	struct trace_sample_sum record;
	uint32_t number; /* of the record, once it has been written */
}) sample_sums;

void sample_sums_add(sample_sums *sums, uint32_t part, const struct sample *sample);

/* Writes the records, or replaces those that were written before. */
void sample_sums_write(sample_sums *sums, struct trace_writer *writer, uint64_t run);
