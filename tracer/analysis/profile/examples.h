/* A few single calls of each function: its slowest, and the slowest in each bin of its histogram.
 */
#pragma once

#include "analysis/profile/summary.h"

struct example {
	uint64_t total; /* on the clock of durations */
	uint64_t start, end; /* on the timeline's */
	uint32_t thread; /* its index in selection.threads */
	uint32_t level; /* from 0 */
};

typedef VECTOR(struct example) example_list;

struct function_examples {
	bin_list bins;
	example_list calls; /* slowest first */
};

typedef VECTOR(struct function_examples) examples_by_function;

/* There are bins for any trace, and calls for one with a timeline: about `most` of them in all. */
void examples_init(examples_by_function *examples, const struct selection *selection,
		   const struct summary *summary, unsigned max_bins, size_t most);
void examples_deinit(examples_by_function *examples);
