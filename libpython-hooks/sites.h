/*
 * What is known of a callee, and a cache of that for each place that calls it. All threads share
 * the cache without a lock: an entry that two have written at once fails its check.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* These lie above the bits of enum ftr_synthetic_action. */
enum call_trait {
	CALL_KNOWN = 1 << 8,
	CALL_OF_CODE = 1 << 9, /* only in an open call: it has a frame of its own */
	CALL_LIBRARY = 1 << 10,
	CALL_GENERATOR = 1 << 11,
	CALL_COROUTINE = 1 << 12,
	CALL_IMPORTER = 1 << 13, /* importlib's function that does one whole import */
	CALL_NAMES_THREAD = 1 << 14,
	CALL_OF_SCRIPT = 1 << 15, /* the code of __main__, or of another module of the user's */
	CALL_RUNS_MODULE = 1 << 16, /* what -m calls */
};

#define CALL_TRAIT_BITS 17

/* A call with none of these needs only its site. */
#define CALL_SPECIAL                                                               \
	(FTR_SYNTHETIC_TRIGGERS | FTR_SYNTHETIC_ARGUMENTS | FTR_SYNTHETIC_RESULT | \
	 CALL_COROUTINE | CALL_IMPORTER | CALL_NAMES_THREAD | CALL_OF_SCRIPT)

/* All zero is unknown. */
union callee {
	struct {
		uint32_t site, traits;
	};
	uint64_t word;
};

#define SITE_CACHE_BITS 15

extern struct site_cache {
	uint64_t epoch;
	struct cached_site {
		uint64_t check; /* the key, exclusive-or the callee */
		uint64_t callee;
	} entries[1 << SITE_CACHE_BITS];
} site_cache;

/* The callee is a code object or a builtin_identity. The place is from frame_place, or 0. */
static inline uint64_t site_key(const void *callee, uintptr_t place)
{
	const uint64_t key = (uintptr_t)callee * 0x9e3779b97f4a7c15 + place * 0xc2b2ae3d27d4eb4f;

	return key ^ __atomic_load_n(&site_cache.epoch, __ATOMIC_RELAXED);
}

static inline union callee site_cache_find(uint64_t key)
{
	const struct cached_site *entry = &site_cache.entries[key >> (64 - SITE_CACHE_BITS)];
	const uint64_t callee = __atomic_load_n(&entry->callee, __ATOMIC_RELAXED);
	const uint64_t check = __atomic_load_n(&entry->check, __ATOMIC_RELAXED);

	return (union callee){ .word = (check ^ callee) == key ? callee : 0 };
}

union callee site_cache_add(uint64_t key, union callee callee);

/* Call this when a code object is freed, since other code may get its addresses. */
void site_cache_clear(void);

/* These are ftr_synthetic_enter and ftr_synthetic_leave, except while their cost is measured. */
extern struct site_hooks {
	void (*enter)(uint32_t site), (*leave)(uint32_t site);
} site_hooks;

/* Makes the function's site, and asks for its actions. The traits are added to those it has. */
union callee site_of_function(const struct ftr_synthetic_function *function, uint32_t traits);

#pragma GCC visibility pop
