/* Sorting and searching: comparisons of plain values for qsort and bsearch, all ascending. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

static inline int compare_uint32(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int compare_uint64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static inline int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/*
 * Counts the items that pass the test, by bisection. Those items must all come before the others.
 */
#define vector_count_leading(item, vector, test)                             \
	({                                                                   \
		size_t low_ = 0, high_ = (vector)->count;                    \
                                                                             \
		while (low_ < high_) {                                       \
			const size_t middle_ = low_ + (high_ - low_) / 2;    \
			const __auto_type(item) = &(vector)->items[middle_]; \
                                                                             \
			if (test)                                            \
				low_ = middle_ + 1;                          \
			else                                                 \
				high_ = middle_;                             \
		}                                                            \
		low_;                                                        \
	})
