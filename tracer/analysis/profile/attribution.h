/*
 * Sample attribution: gives a calling-context tree nodes for the code without hooks that samples
 * found, and moves self time into them. Totals stay as they were measured, but for
 * the time of counting calls under a budget, which only samples can find and take out.
 *
 * A node's time, preempted time too, is split in proportion to the samples that fell in it. Most
 * nodes of a large tree are too short to be sampled, so the short nodes of a function that have no
 * sample are split as those that have one. Samples outside any call are leaves of the root, and add
 * to its total.
 *
 * The proportions come from the tree of all runs, since one run has too few samples for most paths.
 */
#pragma once

#include "analysis/profile/tree.h"
#include "analysis/read/lines.h"
#include "analysis/read/runs.h"

/*
 * Leaves need selection.counter. Without one faults stay with their calls, and time moves only to
 * counted functions, by selection.counted_clock.
 */
struct sample_request {
	bool with_faults; /* fills METRIC_FAULTS */
	/* Fills METRIC_SAMPLES and METRIC_SAMPLE_WEIGHT, from selection.counter. */
	bool with_counts;
	/* If not NULL, the leaves are these lines, with keys that follow those of the functions. */
	struct lines *lines;
};

struct attribution;

/*
 * Reads the samples of the runs. The model is the tree of them all, by function, and must outlive
 * the attribution. It may get leaves meanwhile.
 */
struct attribution *attribution_create(const struct tree *model, const struct runs *runs,
				       const struct sample_request *request);
void attribution_destroy(struct attribution *attribution);

/* Must come before each pass through the runs. */
void attribution_rewind(struct attribution *attribution);

/*
 * Adds to the self figures of a run's tree, or of one piece of it after another. The runs must come
 * in order. A tree by site has leaves whose keys follow those of the sites.
 */
void attribution_apply(struct attribution *attribution, struct tree *tree, size_t run,
		       bool is_by_site);
