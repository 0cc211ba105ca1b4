#include "site/site.h"

#include "arch.h"
#include "session/calibrate.h"
#include "session/clock.h"
#include "session/session.h"
#include "session/thread.h"
#include "site/action.h"
#include "site/probe.h"
#include "site/scope.h"
#include "site/step.h"
#include "site/stub.h"
#include "system/kernel.h"
#include "system/table.h"

/*
 * No code address has these bits. They are set in site.hook so that the fast paths miss the site.
 */
#define HOOK_IRREGULAR (1ULL << 63)
#define HOOK_FORGOTTEN (1ULL << 62)
#define HOOK_RETIRED (1ULL << 61 | HOOK_FORGOTTEN)

_Static_assert(sizeof(struct site) == SITE_SIZE, "layout.h");
_Static_assert(offsetof(struct site, hook) == SITE_HOOK, "layout.h");
_Static_assert(offsetof(struct site, caller) == SITE_CALLER, "layout.h");
_Static_assert(offsetof(struct site, value) == SITE_VALUE, "layout.h");
_Static_assert(offsetof(struct site, tag) == SITE_TAG, "layout.h");
_Static_assert(offsetof(struct site, next) == SITE_NEXT, "layout.h");

extern uint32_t site_buckets[] __attribute__((visibility("hidden")));

static uint32_t last_local;
static bool batch_is_open[LOCAL_SITES / TABLE_BATCH];

/*
 * Hooks that run together lie close together, so their buckets do too, and share cache lines. An
 * exit hook seldom serves more than one function, so it needs little spreading.
 */
static uint32_t hash_site(unsigned kind, uintptr_t hook, uintptr_t caller, uintptr_t function)
{
	uint32_t by_caller =
		(uint32_t)caller * SITE_HASH_FACTOR >> (32 - BUCKET_BITS - HOOK_SPACING_BITS);
	uintptr_t spread = kind == FTR_SITE_LEAVE ? function & FUNCTION_SPREAD_MASK : by_caller;

	return (uint32_t)((hook + spread) >> HOOK_SPACING_BITS);
}

static uint32_t *bucket_of(const struct site_key *key)
{
	return &site_buckets[hash_site(key->kind, key->hook, key->caller, key->function) %
			     (1 << BUCKET_BITS)];
}

static uintptr_t marked_hook(const struct site_key *key)
{
	return key->irregular ? key->hook | HOOK_IRREGULAR : key->hook;
}

/* A tag of 0 matches any. */
static struct site *search(const struct site_key *key, uintptr_t hook, uint32_t tag)
{
	uint32_t offset = __atomic_load_n(bucket_of(key), __ATOMIC_ACQUIRE);

	while (offset) {
		struct site *site = &local_sites[offset / SITE_SIZE];

		if (site->hook == hook && site->caller == key->caller &&
		    (!key->function || site->value == key->function) &&
		    (!tag || site_tag(site) == tag))
			return site;
		offset = site->next;
	}
	return NULL;
}

const struct site *site_find(const struct site_key *key)
{
	return search(key, marked_hook(key), 0);
}

/* The index of a new site that can be written, or 0. */
static uint32_t take_local(void)
{
	const uint32_t index = table_take_index(&last_local, LOCAL_SITES),
		       batch = index / TABLE_BATCH;
	const size_t first = (size_t)batch * TABLE_BATCH;

	if (__atomic_load_n(&batch_is_open[batch], __ATOMIC_ACQUIRE))
		return index;
	if (!table_open(&local_sites[first], TABLE_BATCH * sizeof(struct site)) ||
	    !table_open(&site_actions[first], TABLE_BATCH * sizeof(uintptr_t)) ||
	    (!batch && !table_open(site_buckets, BUCKETS_SIZE + ARCH_SITE_FRAMES_SIZE)))
		return 0;
	/* Map the buckets now, or each of the first few hundred sites would take page faults. */
	if (!batch) {
		kernel_populate(site_buckets, BUCKETS_SIZE);
		kernel_populate(shared->site_buckets, sizeof(shared->site_buckets));
	}
	__atomic_store_n(&batch_is_open[batch], true, __ATOMIC_RELEASE);
	return index;
}

/*
 * A site to fill in and publish, or NULL. One that an earlier session made for the key is used
 * again. Its stub may still be on some stack, and leads to the same caller as before.
 */
static struct site *take(const struct site_key *key)
{
	const uintptr_t retired = marked_hook(key) | HOOK_RETIRED;

	for (struct site *site; sessions_left && (site = search(key, retired, 0));)
		if (__atomic_compare_exchange_n(&site->hook, &(uintptr_t){ retired }, HOOK_RETIRED,
						false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return site;

	const uint32_t index = take_local();

	return index ? &local_sites[index] : NULL;
}

static uint32_t *shared_bucket_of(const struct ftr_site *site)
{
	uint32_t hash = hash_site(site->kind, site->hook, site->caller, site->function);

	return &shared->site_buckets[hash % (1 << FTR_SITE_BUCKET_BITS)];
}

uint32_t site_find_shared(const struct ftr_site *site)
{
	uint32_t index = __atomic_load_n(shared_bucket_of(site), __ATOMIC_ACQUIRE);

	/*
	 * The limit on steps ends a cycle, which the program may have made by overwriting the
	 * table.
	 */
	for (int steps = 0; index && index < FTR_LENGTH(sites) && steps < 1024; steps++) {
		const struct ftr_site *other = &FTR_ENTRY(shared, sites, index);

		if (other->hook == site->hook && other->caller == site->caller &&
		    (other->function == site->function || site->kind == FTR_SITE_SYNTHETIC) &&
		    other->kind == site->kind && other->flags == site->flags)
			return index;
		index = other->next;
	}
	return 0;
}

uint32_t site_add_shared(const struct ftr_site *site)
{
	uint32_t index = table_take_index(&shared->last_site, FTR_LENGTH(sites));

	if (index) {
		struct ftr_site *entry = &FTR_ENTRY(shared, sites, index);

		*entry = (struct ftr_site){ site->hook, site->function, site->caller,
					    .flags = site->flags };
		__atomic_store_n(&entry->kind, site->kind, __ATOMIC_RELEASE);
		table_link(shared_bucket_of(site), &entry->next, index);
	}
	return index;
}

/* Returns 0 if the shared table is full. */
static uint32_t tag_for(const struct ftr_site *site, const struct ftr_action *action)
{
	uint32_t index = site_find_shared(site) ?: site_add_shared(site);

	if (index && action && action->flags & FTR_ACTION_IGNORE)
		return TAG_IGNORED;
	return index ? (2 * index + (site->kind == FTR_SITE_LEAVE)) |
			       (action ? TAG_HAS_ACTION : 0) :
		       0;
}

static const struct ftr_action *find_action(const struct ftr_site *site)
{
	static const struct ftr_action ignored = { .flags = FTR_ACTION_IGNORE };
	bool cyg = site->kind == FTR_SITE_ENTER || site->kind == FTR_SITE_LEAVE;
	const struct ftr_action *action =
		action_for(cyg ? site->function : site->hook - (site->kind != FTR_SITE_LIBRARY));

	if (!action)
		return NULL;
	if (action->flags & FTR_ACTION_IGNORE_MCOUNT && site->kind == FTR_SITE_MCOUNT)
		return &ignored;
	if (action->flags == FTR_ACTION_IGNORE_MCOUNT && !action->entry_captures &&
	    !action->exit_captures)
		return NULL;
	/*
	 * Signal handlers and fibers' first frames are not ignored, since they tell the recorder
	 * that the stack has changed.
	 */
	if (action->flags & FTR_ACTION_IGNORE)
		return cyg || !(site->flags & (FTR_SITE_SIGNAL | FTR_SITE_UNCALLED)) ? action :
										       NULL;
	return !cyg || (site->kind == FTR_SITE_ENTER && action->flags) ? action : NULL;
}

static ftr_address locate_code(uintptr_t address)
{
	struct module module = module_find(address);

	module_note_traced(&module);
	return module_address(&module, address);
}

static struct ftr_site describe(const struct site_key *key)
{
	struct ftr_site site = { .kind = (uint16_t)key->kind, .flags = (uint16_t)key->flags };

	if (key->kind == FTR_SITE_LIBRARY) {
		struct module importer = module_find(key->origin);

		site.hook = module_address(&importer, key->origin);
		site.function = key->callee;
	} else {
		site.hook = locate_code(key->origin ?: stub_destination(key->hook));
		site.function = locate_code(key->function);
	}
	if (key->kind == FTR_SITE_LEAVE)
		return site;

	uintptr_t caller = stub_destination(key->caller);
	struct module module = module_find(caller);

	site.caller = module_address(&module, caller);
	/* Some systems keep the signal restorer outside any file. */
	if (module.start)
		site.flags |= (uint16_t)arch_classify_caller(caller, module.start);
	else if (kernel_can_read((const void *)caller))
		site.flags |= arch_classify_caller(caller, caller) & FTR_SITE_SIGNAL;
	if (caller != key->caller)
		site.flags |= FTR_SITE_TAIL;
	return site;
}

/* A plugin that is loaded again where it was before gets its old sites back. */
static const struct site *revive(const struct site_key *key, uint32_t tag)
{
	struct site *site = search(key, marked_hook(key) | HOOK_FORGOTTEN, tag);

	if (site)
		__atomic_store_n(&site->hook, marked_hook(key), __ATOMIC_RELEASE);
	return site;
}

/* Sets the site's value, and returns its tag. The tag changes if the site can have no stub. */
static uint32_t set_value(struct site *site, const struct site_key *key,
			  struct ftr_site *description, uint32_t tag)
{
	site->value = key->function ?: key->caller;
	if (key->function || tag == TAG_IGNORED)
		return tag;
	if (key->kind == FTR_SITE_LIBRARY && key->flags & FTR_SITE_NO_RETURN)
		site->value = stub_destination(key->caller);
	if (description->flags & (FTR_SITE_TAIL | FTR_SITE_NO_RETURN))
		return tag;

	uintptr_t stub = stub_prepare((uint32_t)(site - local_sites), key->caller);

	site->value = stub ?: key->caller;
	if (stub)
		return tag;

	/* Any action keeps a site off the fast path, which would not poll for the call's exit. */
	static const struct ftr_action none;

	site_actions[site - local_sites] = site_action(site) ?: &none;
	description->flags |= FTR_SITE_NO_RETURN;
	return tag_for(description, site_action(site)) ?: tag;
}

static void publish(struct site *site, const struct site_key *key)
{
	const bool is_linked = site->hook;

	arch_set_site_frame((size_t)(site - local_sites), key->frame);
	site->caller = key->caller;
	__atomic_store_n(&site->hook, marked_hook(key), __ATOMIC_RELEASE);
	if (!is_linked)
		table_link(bucket_of(key), &site->next, (uint32_t)(site - local_sites) * SITE_SIZE);
}

bool site_add_private(const struct site_key *key, uint32_t tag)
{
	if (site_find(key))
		return true;

	struct site *site = take(key);

	if (!site)
		return false;
	site->tag = tag;
	site->value = key->function ?:
			      tag == TAG_COUNTED ?
			      key->caller :
			      stub_prepare((uint32_t)(site - local_sites), key->caller);
	if (site->value)
		publish(site, key);
	return site->value;
}

static const struct site *add(const struct site_key *key)
{
	struct ftr_site description = describe(key);
	const struct ftr_action *action = find_action(&description);
	uint32_t tag = tag_for(&description, action);
	const struct site *found = tag ? revive(key, tag) : NULL;

	/* The __cyg hooks of one call may differ in position, and either may be skipped. */
	if (key->kind == FTR_SITE_ENTER)
		scope_keep_open();
	if (found || !tag)
		return found;

	struct site *site = take(key);

	if (!site)
		return NULL;
	if (action)
		site_actions[site - local_sites] = action;
	__atomic_store_n(&site->tag, set_value(site, key, &description, tag), __ATOMIC_RELEASE);
	step_catch_up();
	/* Such a library call must take any stub out of its return slot. */
	if (!(key->kind == FTR_SITE_LIBRARY && key->irregular))
		step_follow(site, &description);
	publish(site, key);
	return site;
}

const struct site *site_get(const struct site_key *key)
{
	const struct site *site = site_find(key);

	if (site)
		return site;

	uint64_t start = clock_now();

	site = add(key);
	if (site && site->tag != TAG_IGNORED && !calibrate_knows(key->kind))
		probe_calibrate(key->kind);
	thread_record_overhead(start);
	return site;
}

void site_forget(uintptr_t start, uintptr_t end)
{
	uint32_t last = __atomic_load_n(&last_local, __ATOMIC_RELAXED);
	uintptr_t size = end - start;

	for (uint32_t i = 1; i <= last && i < LOCAL_SITES; i++) {
		struct site *site = &local_sites[i];

		if ((site->hook & ~HOOK_IRREGULAR) - start < size || site->caller - start < size ||
		    site->value - start < size)
			__atomic_or_fetch(&site->hook, HOOK_FORGOTTEN, __ATOMIC_RELAXED);
	}
}

void site_retire_all(void)
{
	for (uint32_t i = 1; i <= last_local && i < LOCAL_SITES; i++) {
		if (!local_sites[i].hook)
			continue;
		local_sites[i].hook |= HOOK_RETIRED;
		local_sites[i].tag = TAG_IGNORED;
		if (site_actions[i])
			site_actions[i] = NULL;
	}
}
