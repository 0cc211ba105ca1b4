/* Counts a timeline's slices by duration, to say which -t would make it fit in a viewer. */
#pragma once

#include <stdint.h>

/* 0, then 1, 2, 5, 10 and so on, as far as they fit in 64 bits. */
#define CENSUS_STEPS 59

struct census {
	uint64_t waits;
	uint64_t calls[CENSUS_STEPS]; /* that last from one step until the next */
	uint64_t steps[CENSUS_STEPS + 1];
	uint8_t step_of_power[64]; /* of two */
};

void census_init(struct census *census);

static inline void census_add(struct census *census, uint64_t ns)
{
	/* Steps are a doubling or more apart, so at most one lies between two powers. */
	unsigned step = census->step_of_power[63 - __builtin_clzll(ns | 1)];

	census->calls[ns ? step + (ns > census->steps[step + 1] - 1) : 0]++;
}

/* Says nothing unless there are more slices than the limit. */
void census_warn(const struct census *census, uint64_t limit);
