/* What repeated measurements say, in ways that a few wild values do not upset. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct typical {
	uint64_t median; /* of an even count, midway between the middle two, rounded up */
	uint64_t spread; /* half of the values are no further than this from the median */
};

/* Overwrites the values. All zero if there are none. */
struct typical typical_of(uint64_t *values, size_t count);

/* The same median alone. Sorts the values. */
uint64_t median_of(uint64_t *values, size_t count);
