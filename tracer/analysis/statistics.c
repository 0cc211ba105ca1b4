#include "analysis/statistics.h"

#include "base/memory.h"

static int ascending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t median_of(uint64_t *values, size_t count)
{
	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), ascending);

	uint64_t low = values[(count - 1) / 2], high = values[count / 2];

	return high - (high - low) / 2;
}

struct typical typical_of(uint64_t *values, size_t count)
{
	uint64_t median = median_of(values, count);

	for (size_t i = 0; i < count; i++)
		values[i] = values[i] > median ? values[i] - median : median - values[i];
	return (struct typical){ median, median_of(values, count) };
}
