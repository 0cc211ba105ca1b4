/* Adds threads to a calling-context tree: from their events, or from an aggregate's paths. */
#pragma once

#include "analysis/profile/tree.h"
#include "analysis/read/selection.h"

struct tree_builder {
	struct tree *tree;
	const uint32_t *tags; /* by site, from tag_sites */
	bool with_waits, with_inlined;
	size_t max_nodes; /* beside the open calls */
	/*
	 * Is given the tree whenever that has grown past max_nodes. If it returns true, the builder
	 * goes on with a new tree that has only the open calls, with no figures; otherwise it
	 * stops. If it is NULL, the builder stops.
	 */
	bool (*take_piece)(void *context, struct tree *piece);
	void *context;
};

/*
 * What the builder needs of each site, whose key is in the table, or else is the site itself. The
 * caller frees them.
 */
uint32_t *tag_sites(const struct trace *trace, const uint32_t *keys);

/* Adds self figures, and no totals. False if it stopped. */
bool tree_builder_add(const struct tree_builder *builder, const struct selection *selection);

enum call_kind call_kind_of(const struct trace_site *site);
