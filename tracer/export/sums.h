/* What the exports of summed calls share: the tree that `graph` shows, and what to say of it. */
#pragma once

#include "analysis/profile/paths.h"
#include "base/error.h"
#include "export/export.h"

#define SAMPLED_MARK " [sampled]"

static inline bool sums_use_samples(const struct export_request *request, const struct trace *trace)
{
	return !request->no_samples && time_counter(trace);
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

/* Sentences that are safe to print. */
typedef VECTOR(char *) remark_list;

PRINTF_LIKE(2) void remark(remark_list *remarks, const char *format, ...);
void remarks_deinit(remark_list *remarks);

#define AUTO_REMARKS CLEANUP(remarks_deinit) remark_list

/* The filters, the clock, and whatever makes the figures less than the whole truth. */
void remark_on_selection(remark_list *remarks, const struct selection *selection);

/* Those, and how the figures of so many runs were summed. */
void remark_on_sums(remark_list *remarks, const struct selection *selection,
		    const struct export_request *request, size_t runs);

/* The traced command, safe to print. The caller frees it. */
char *command_title(const struct trace *trace);
