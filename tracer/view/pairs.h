/* The commonest pairs of consecutive calls, or what comes before and after one function. */
#pragma once

#include "analysis/profile/pairs.h"
#include "output/output.h"

struct pairs_style {
	enum output_format format;
	const char *function; /* or NULL */
	uint64_t top; /* rows of each table */
};

struct pairs_view {
	const struct selection *selection;
	const struct pairs_style *style;
	struct pairs pairs;
	VECTOR(uint32_t) subjects; /* the called functions of the function's name */
};

/* Fails if the function was not called. Needs deinit either way. */
bool pairs_view_init(struct pairs_view *view, const struct selection *selection,
		     const struct pairs_style *style);
void pairs_view_deinit(struct pairs_view *view);

void print_pairs(const struct pairs_view *view);
