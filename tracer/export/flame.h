/*
 * A flame graph as one SVG file, with callers above their callees. It is a picture by itself. Its
 * script, flame.js, draws it anew from a list of all the paths, to zoom and to search.
 */
#pragma once

#include "export/sums.h"

/* Each is a class in flame.css, in SHADES shades. */
enum hue {
	HUE_PLAIN,
	HUE_PROGRAM,
	HUE_LIBRARY,
	HUE_SYSCALL,
	HUE_PYTHON,
	HUE_SAMPLED,
	HUE_SLOWER,
	HUE_FASTER,
	HUES
};

#define SHADES 5

struct paint {
	uint8_t hue, shade;
};

struct flame {
	const char *title;
	caveat_list *caveats; /* may get one more, on pruning */
	const char *legend[HUES]; /* for each hue that needs a word if it is used */
	const struct tree *tree; /* its totals decide the order, and what is pruned */
	char *const *labels; /* by function, and safe to print; 0 is the root's */
	const char *const *files; /* by function; each may be NULL */
	const struct paint *paints; /* by node, as are the next two */
	const struct metrics *figures;
	const struct metrics *old_figures; /* NULL unless it is a comparison */
	const struct export_request *request; /* for pruning */
};

void write_flame(const struct flame *flame);
