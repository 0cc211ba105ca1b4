/* Writes and reads samples: where one thread was each time that a counter overflowed. */
#pragma once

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

/* A stack is cut to its innermost frames. */
#define MAX_SAMPLE_FRAMES 512
#define MAX_SAMPLE_WEIGHT (1ULL << 36)
