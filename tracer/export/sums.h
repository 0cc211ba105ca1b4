/* What the exports of summed calls share: the tree that `graph` shows, and what to say of it. */
#pragma once

#include "analysis/profile/paths.h"
#include "export/export.h"

#define SAMPLED_MARK " [sampled]"

/* The struct must not move, since its paths point into themselves. */
struct sums {
	struct paths paths; /* under the request's function, if it has one */
	char *title; /* the traced command, safe to print */
	caveat_list caveats; /* how the figures were summed, and then the selection's */
};

void sums_deinit(struct sums *sums);

/* Each function that fills one needs it to be zero at first. */
#define AUTO_SUMS CLEANUP(sums_deinit) struct sums

bool sums_init(struct sums *sums, const struct selection *selection,
	       const struct export_request *request);

/*
 * The same for a format that spells out every stack, and so grows as the square of the depth. If
 * that would be vast, it merges recursion, then limits the depth, and warns. A path below the
 * request's min_percent gives its time to its caller, and is left with no calls and no self time.
 */
bool sums_init_stacks(struct sums *sums, const struct selection *selection,
		      const struct export_request *request);

/* Fills only the title and the caveats, for a format that sums so many runs by itself. */
void sums_describe(struct sums *sums, const struct selection *selection,
		   const struct export_request *request, size_t runs);

/* The least time that is the request's min_percent of the whole; 0 if it has none. */
uint64_t sums_cut(const struct export_request *request, uint64_t whole);
