#include "sites.h"

struct site_cache site_cache;
struct site_hooks site_hooks = { ftr_synthetic_enter, ftr_synthetic_leave };

union callee site_cache_add(uint64_t key, union callee callee)
{
	struct cached_site *entry = &site_cache.entries[key >> (64 - SITE_CACHE_BITS)];

	__atomic_store_n(&entry->callee, callee.word, __ATOMIC_RELAXED);
	__atomic_store_n(&entry->check, key ^ callee.word, __ATOMIC_RELAXED);
	return callee;
}

/* A key keeps its entry, so the cache touches no more pages than it has keys. */
void site_cache_clear(void)
{
	static uint64_t count;
	const uint64_t mixed = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) * 0xd6e8feb86659fd93;

	__atomic_store_n(&site_cache.epoch, mixed >> SITE_CACHE_BITS, __ATOMIC_RELAXED);
}

union callee site_of_function(const struct ftr_synthetic_function *function, uint32_t traits)
{
	traits |= CALL_KNOWN | (function->traits & FTR_SYNTHETIC_LIBRARY ? CALL_LIBRARY : 0) |
		  (function->traits & FTR_SYNTHETIC_COROUTINE ? CALL_COROUTINE : 0);
	/* The probe's calls reach no trace, so they need no site. */
	if (site_hooks.enter != ftr_synthetic_enter)
		return (union callee){ .traits = traits };

	const uint32_t site = ftr_synthetic_site(function);

	return (union callee){ { site, traits | ftr_synthetic_actions(site) } };
}
