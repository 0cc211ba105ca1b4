/* Where one thread was whenever a counter ran over: writing that to a trace, and reading it. */
#pragma once

#include "trace/sideband.h"

struct sample {
	uint64_t time; /* nanoseconds, as in events */
	uint32_t sampled_address, counter;
	uint64_t weight; /* how much of the counter it stands for */
};

/* For a BLOCK_SAMPLES. One that is earlier than the last gets that one's time. */
void sample_put(struct sideband_encoder *encoder, struct sample sample);

/*
 * The next sample at or after the time, or false. Whatever the file holds, samples are in order,
 * their references are in range, and their weights are at most HEAVIEST_SAMPLE.
 */
bool sample_take(struct sideband_reader *reader, uint64_t from, struct sample *sample);

#define HEAVIEST_SAMPLE (1ULL << 36)
