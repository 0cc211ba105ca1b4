/*
 * Who held a pthread mutex or rwlock while another thread waited for it. That is known where the
 * calls that lock and unlock it were recorded with its address, whatever the filters now hide.
 */
#pragma once

#include "analysis/read/selection.h"

/* Of those who held the lock meanwhile, this tells of the one who held it longest. */
struct lock_wait {
	uint64_t start, end; /* of the call that waited, as recorded */
	uint32_t thread, site, holder;
	uint32_t function; /* in which the holder took the lock; or 0 */
	const char *lock; /* as its value reads; not safe to print */
};

struct lock_waits {
	VECTOR(struct lock_wait) all; /* by thread, and then by time */
	VECTOR(char *) names;
};

/* There are none if the selection's timestamps are not the recorded ones. */
void lock_waits_init(struct lock_waits *waits, const struct selection *selection);
void lock_waits_deinit(struct lock_waits *waits);

/* The thread's wait that began at the time; or NULL. */
const struct lock_wait *lock_waits_at(const struct lock_waits *waits, uint32_t thread,
				      uint64_t time);

/* The thread's longest wait that lies within the interval; or NULL. */
const struct lock_wait *lock_waits_longest(const struct lock_waits *waits, uint32_t thread,
					   uint64_t start, uint64_t end);
