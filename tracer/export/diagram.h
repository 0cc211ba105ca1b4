/*
 * The call graph, pruned to what a picture can hold. It keeps the functions in which most time is
 * spent or parts ways, and joins them by arrows that pass over the rest.
 */
#pragma once

#include "export/sums.h"

#define HEAT_LEVELS 5

/* No time counts twice in a box or in an arrow, however the calls recurse. */
struct box {
	uint32_t function;
	char *label; /* safe to print, and short */
	uint64_t calls, total, self;
	bool is_sampled; /* it has no calls */
};

struct arrow {
	uint32_t from, to; /* boxes */
	uint64_t calls, time;
	bool is_indirect; /* some of its calls came through functions that are left out */
	bool is_kept;
};

struct diagram {
	struct sums sums; /* its last caveats say what was pruned */
	uint64_t time;
	VECTOR(struct box) boxes; /* 0 is blank */
	VECTOR(struct arrow) arrows; /* longest first */
};

/* Says on stderr too if it prunes. Needs deinit either way. */
bool diagram_init(struct diagram *diagram, const struct selection *selection,
		  const struct export_request *request);
void diagram_deinit(struct diagram *diagram);

#define AUTO_DIAGRAM CLEANUP(diagram_deinit) struct diagram

/* Lines of figures, parted by the line break. They need no escapes. The caller frees them. */
char *box_figures(const struct diagram *diagram, const struct box *box, const char *line_break);
char *arrow_figures(const struct arrow *arrow, const char *line_break);

/* From 0 to HEAT_LEVELS - 1, by its share of self time; and the colour of each. */
unsigned box_heat(const struct diagram *diagram, const struct box *box);
extern const char *const heat_colors[HEAT_LEVELS];

/* From 1 to 5, by its share of the time. */
unsigned arrow_width(const struct diagram *diagram, const struct arrow *arrow);
