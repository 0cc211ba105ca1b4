/* A trace as one HTML page that needs nothing else. Its scripts and its style are in page/. */
#pragma once

#include "analysis/profile/examples.h"
#include "analysis/profile/paths.h"
#include "analysis/read/spans.h"
#include "analysis/source/callers.h"
#include "analysis/source/listings.h"
#include "view/report_rows.h"

enum flame_kind {
	FLAME_TOP_DOWN,
	FLAME_MERGED,
	FLAME_BOTTOM_UP,
	FLAME_KINDS
};

struct page_flame {
	struct paths paths;
	uint64_t threshold; /* paths with less time are merged; 0 if none is */
};

/* The struct must not move, since its report points to its style. */
struct web_page {
	const struct selection *selection;
	const struct report_style *usual; /* that of `ftr report` with no options */
	const struct listings *listings; /* or NULL */
	struct report_style style;
	struct report report;
	struct call_edges edges;
	struct page_flame flames[FLAME_KINDS];
	struct spans spans;
	examples_by_function examples;
};

/* It borrows the last two. Needs deinit even if it fails. */
bool web_page_init(struct web_page *page, const struct selection *selection,
		   const struct report_style *usual, const struct listings *listings);
void web_page_deinit(struct web_page *page);

void print_web_page(const struct web_page *page);

/* The JSON that the scripts read; page/model.js describes it. */
void print_web_page_data(const struct web_page *page);

/* The members of that JSON which hold call trees. */
void json_page_trees(struct json *json, const struct web_page *page);
