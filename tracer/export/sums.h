/* What the exports of summed calls share: the tree that `graph` shows, and what to say of it. */
#pragma once

#include "analysis/profile/paths.h"
#include "export/export.h"
#include "view/caveats.h"

#define SAMPLED_MARK " [sampled]"

static inline bool sums_use_samples(const struct export_request *request, const struct trace *trace)
{
	return !request->no_samples && time_counter(trace);
}

static inline unsigned sums_excepts(const struct export_request *request, const struct trace *trace)
{
	return sums_use_samples(request, trace) ? CAVEAT_UNUSED_SAMPLES : 0;
}

#define AUTO_PATHS CLEANUP(paths_deinit) struct paths

/* As paths_init, under the request's function if it has one. */
bool sums_init_paths(struct paths *paths, struct selection *selection,
		     const struct export_request *request);

/*
 * The same for a format that spells out every stack, and so grows as the square of the depth. If
 * that would be vast, it merges recursion, then limits the depth, and warns. A path below the
 * request's min_percent gives its time to its caller, and is left with no calls and no self time.
 */
bool sums_init_stacks(struct paths *paths, struct selection *selection,
		      const struct export_request *request);

/* The least time that is the request's min_percent of the whole; 0 if it has none. */
uint64_t sums_cut(const struct export_request *request, uint64_t whole);

/* Says how the figures of so many runs were summed, and then adds the selection's caveats. */
void add_caveats_of_sums(caveat_list *caveats, const struct selection *selection,
			 const struct export_request *request, size_t runs);

/* The traced command, safe to print. The caller frees it. */
char *command_title(const struct trace *trace);
