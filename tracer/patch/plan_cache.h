/*
 * Keeps a big file's drafts, and its flow, from one recording to the next. The flow serves every
 * choice of patches. A stale draft would crash the program, and a build id survives an edit. So the
 * keys hash the bytes of the file, of its debug file and of ftr itself.
 */
#pragma once

#include "base/cache.h"
#include "patch/flow.h"

struct draft;

/* All zero finds nothing and keeps nothing. */
struct plan_cache {
	bool is_open;
	int folder;
	struct binary *binary;
	struct cache_key contents;
};

/* Leaves it all zero for a file that is small enough to plan every time. */
void plan_cache_init(struct plan_cache *cache, struct binary *binary);
void plan_cache_deinit(struct plan_cache *cache);

/* The options are all else that the draft depends on. Its edits are checked against the file. */
bool plan_cache_load_draft(const struct plan_cache *cache, const byte_buffer *options,
			   struct draft *draft);
void plan_cache_store_draft(const struct plan_cache *cache, const byte_buffer *options,
			    const struct draft *draft);

/* Loading takes the place of flow_scan. */
bool plan_cache_load_flow(const struct plan_cache *cache, struct flow *flow);
void plan_cache_store_flow(const struct plan_cache *cache, const struct flow *flow);
