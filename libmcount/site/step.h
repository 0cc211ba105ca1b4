/*
 * Applies the recorder's steps to this process's sites; see struct ftr_step. A site is moved by one
 * aligned store to its tag, which a hook reads once, and a call is recorded or counted whichever
 * tag it finds. So any thread may do this while others run. It is lock-free and safe in hooks.
 */
#pragma once

#include "site/site.h"
#include "system/layout.h"

#pragma GCC visibility push(hidden)

/* Puts a new site on the step that its key has, and keeps it there from now on. */
void step_follow(struct site *site, const struct ftr_site *description);

/* Applies the steps that the recorder has added since the last call. */
void step_catch_up(void);

/* Forgets all steps, at the end of a session. */
void step_reset(void);

/* The tag that a counted site had before. */
uint32_t step_first_tag(const struct site *site);

/* The tag that the site had before any step, which is the one that slow paths go by. */
static inline uint32_t site_tag(const struct site *site)
{
	const uint32_t tag = __atomic_load_n(&site->tag, __ATOMIC_ACQUIRE);

	return tag == TAG_IGNORED		  ? tag :
	       (tag & TAG_COUNTED) == TAG_COUNTED ? step_first_tag(site) :
	       (tag & TAG_UNTIMED) == TAG_UNTIMED ? tag & ~TAG_UNTIMED :
						    tag;
}

/*
 * The slow path of counting. These return false if the entry or the exit is to be recorded instead.
 * The site may be NULL.
 */
bool step_count_entry(const struct site *site, const struct site_key *key);
bool step_count_exit(const struct site *site);

#pragma GCC visibility pop
