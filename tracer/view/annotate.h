/* Listings as text or as JSON. */
#pragma once

#include "analysis/source/listings.h"
#include "view/caveats.h"

/* A listing uses any samples, and sums over the runs, so these caveats do not apply to it. */
#define LISTING_EXCEPTS (CAVEAT_UNUSED_SAMPLES | CAVEAT_IDLE_RUNS)

struct annotate_style {
	bool disassembles; /* a function with no lines is disassembled anyway */
	bool all; /* or else text leaves out the cold lines of long functions */
	bool is_bare; /* text says nothing of the trace as a whole */
	enum output_format format;
};

void print_listings(const struct listings *listings, const struct annotate_style *style);
void print_listings_json(const struct listings *listings, const struct annotate_style *style);

/* Why its lines are missing or may be wrong, not safe to print; or NULL. The caller frees it. */
char *listed_file_remark(const struct listing *listing, const struct listed_file *file);

/* "f+0x1c", not safe to print; NULL if there is none. The caller frees it. */
char *target_text(const struct listed_instruction *instruction, enum demangling style);
