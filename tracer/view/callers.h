/* A function's direct callers and callees: an entry for each function of that name. */
#pragma once

#include "analysis/source/callers.h"
#include "output/output.h"

enum neighbour_order {
	NEIGHBOURS_BY_TIME,
	NEIGHBOURS_BY_CALLS,
	NEIGHBOURS_BY_NAME,
	NEIGHBOURS_BY_SITE,
};

struct callers_style {
	enum output_format format;
	const char *function;
	enum neighbour_order order;
	uint64_t top; /* rows of each table; 0 for all */
	bool no_sites;
};

struct callers {
	const struct selection *selection;
	const struct callers_style *style;
	struct neighbours neighbours; /* in the order of display */
};

/* Fails if the function was not called. Needs deinit either way. */
bool callers_init(struct callers *callers, const struct selection *selection,
		  const struct callers_style *style);
void callers_deinit(struct callers *callers);

/* Again, after the style's order has changed. */
void callers_sort(struct callers *callers);

/* Both are safe to print. The caller frees the site: "src/a.c:12 [tail call]". */
const char *neighbour_label(const struct callers *callers, const struct neighbour *row);
char *neighbour_site(const struct callers *callers, const struct neighbour *row);

void print_callers(const struct callers *callers);
