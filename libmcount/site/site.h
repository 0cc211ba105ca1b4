/*
 * The process's own table of sites, in which the hooks look up each call. It is lock-free and its
 * entries never move, so it is safe across threads, signal handlers and forks. Racing threads may
 * add a site twice, which is harmless.
 */
#pragma once

#include <stdbool.h>

#include <ftr/plan.h>
#include <ftr/protocol.h>

#include "session/module.h"

#pragma GCC visibility push(hidden)

struct site {
	uintptr_t hook;
	uintptr_t caller; /* for FTR_SITE_LEAVE, the function */
	uintptr_t value; /* for the __cyg hooks, the function; else what goes in the return slot */
	uint32_t tag; /* perhaps with TAG_HAS_ACTION; or TAG_IGNORED; or as a step has left it */
	uint32_t next; /* the next site in the bucket, as a byte offset in local_sites; or 0 */
};

extern struct site local_sites[];

struct site_key {
	uintptr_t hook, caller;
	uintptr_t function; /* only for the __cyg hooks; else 0 */
	/* For a hook in a thunk or a trampoline, the address in the file that it stands for. */
	uintptr_t origin;
	ftr_address callee; /* for FTR_SITE_LIBRARY */
	enum ftr_site_kind kind;
	unsigned flags; /* the enum ftr_site_flag bits that only the hook can know */
	uint32_t frame; /* see arch_find_return_slot */
	bool irregular; /* the fast path would mishandle the return slot, so hide the site */
};

extern const struct ftr_action *site_actions[];

/* The site's tag must have TAG_HAS_ACTION. */
static inline const struct ftr_action *site_action(const struct site *site)
{
	return site_actions[site - local_sites];
}

const struct site *site_find(const struct site_key *key);

/* Finds or adds the site. Returns NULL if the table is full. The session must be active. */
const struct site *site_get(const struct site_key *key);

/*
 * These return an index in the segment's table of sites, or 0. Equal sites of all processes get one
 * index, so a thousand runs of a program take no more room than one.
 */
uint32_t site_find_shared(const struct ftr_site *site);
uint32_t site_add_shared(const struct ftr_site *site);

/* Adds a probe's site, whose events the recorder skips, unless the site is there already. */
bool site_add_private(const struct site_key *key, uint32_t tag);

/* Drops the sites that name an address in the range. */
void site_forget(uintptr_t start, uintptr_t end);

/* Drops all sites, at the end of a session. Their stubs still return, and record nothing. */
void site_retire_all(void);

#pragma GCC visibility pop
