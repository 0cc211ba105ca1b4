/* Reads an aggregate's call paths, as the selection shows them: filtered, and on its clock. */
#pragma once

#include "analysis/read/selection.h"

/* A path that is shown. It has the self times of the hidden paths under it, too. */
struct shown_path {
	uint32_t parent, site;
	bool is_resumed;
	uint64_t calls;
	uint64_t self;
	uint64_t waited[WAIT_KINDS]; /* parts of the self time */
};

/* Path 0 is the time between the outermost calls. Each other path follows its parent. */
typedef VECTOR(struct shown_path) shown_path_list;

/* The caller frees them. */
shown_path_list aggregate_paths(const struct selection *selection, uint32_t thread);

/* The images, by stored path and zero at first, get the shown path that has its self time. */
shown_path_list aggregate_paths_with_images(const struct selection *selection, uint32_t thread,
					    uint32_t *images);

/*
 * By site: whether its calls share their recursive callees with another site's (see
 * PATH_RECURSIVE), so that only such sites together have exact totals. The caller frees it.
 */
bool *find_pooled_sites(const struct trace *trace);
bool has_pooled_sites(const struct trace *trace);
