/*
 * Makes trees comparable when a budget has put a function on different steps. If any side has
 * counted it, every side is shown as though it had: the function becomes a leaf with its self time,
 * its callees go to its caller, and its calls go under <counted calls>.
 */
#pragma once

#include "analysis/profile/tree.h"
#include "analysis/read/names.h"

/* Raises each name's enum function_step in the map to that of the trace's functions. */
void note_steps(struct map *steps, const struct names *names);

/* The lowest step of any function with this one's name. */
enum function_step step_among(const struct map *steps, const struct logical_function *function);

struct levelling {
	const struct map *steps;
	const struct names *names;
	uint32_t callers; /* the function <counted calls>, or 0; in the new tree its key is 0 */
	/* False if a side has no samples, so that the time is the caller's there. */
	bool keeps_times;
};

/* The calls of a function that was turned off are left out, since they are only a lower bound. */
void tree_init_levelled(struct tree *tree, const struct tree *other,
			const struct levelling *levelling);
