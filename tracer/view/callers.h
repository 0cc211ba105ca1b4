/* A function's direct callers and callees: an entry for each function of that name. */
#pragma once

#include "analysis/source/callers.h"
#include "output/output.h"

enum arc_order {
	ARCS_BY_TIME,
	ARCS_BY_CALLS,
	ARCS_BY_NAME,
	ARCS_BY_SITE,
};

struct callers_style {
	enum output_format format;
	const char *function;
	enum arc_order order;
	uint64_t top; /* rows of each table; 0 for all */
	bool no_sites;
};

struct callers {
	const struct selection *selection;
	const struct callers_style *style;
	struct call_edges edges; /* in the order of display */
};

struct arc_range {
	const struct call_edge *first, *end;
};

/* One function of that name, with its callers and its callees. */
struct callers_entry {
	const struct logical_function *function;
	struct arc_range callers, callees;
	uint64_t calls, total, self;
	bool is_recursive;
};

/* Fails if the function was not called. Needs deinit either way. */
bool callers_init(struct callers *callers, const struct selection *selection,
		  const struct callers_style *style);
void callers_deinit(struct callers *callers);

/* Moves on from the entry before, which is all zero at first. False after the last. */
bool callers_next_entry(const struct callers *callers, struct callers_entry *entry);

/* Sorts the rows again, after the style's order has changed. */
void callers_sort(struct callers *callers);

/* Both are safe to print. The caller frees the site: "src/a.c:12 [tail call]". */
const char *arc_label(const struct callers *callers, const struct call_edge *row);
char *arc_site(const struct callers *callers, const struct call_edge *row);

void print_callers(const struct callers *callers);
