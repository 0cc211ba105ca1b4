/* mlockall, for the program's memory alone. The runtime's memory would exceed any usual limit. */
#include <sys/resource.h>

#include "session/session.h"
#include "system/kernel.h"
#include "system/maps.h"
#include "wrap/footprint.h"
#include "wrap/next.h"

struct visit {
	bool locks;
	int flags;
	uint64_t total;
};

/*
 * Like mlockall, this ignores what cannot be locked. The kernel's vsyscall page does not count
 * towards the size.
 */
static bool visit_mapping(const struct maps_entry *entry, void *context)
{
	struct visit *visit = context;
	const size_t size = entry->end - entry->start;

	if (footprint_holds(entry->start) || (intptr_t)entry->start < 0)
		return true;
	visit->total += size;
	if (visit->locks)
		SYSCALL(SYS_mlock2, entry->start, size,
			visit->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
	return true;
}

/* Returns the size of the program's mappings; or 0 if they cannot be listed. */
static uint64_t visit_ranges(bool locks, int flags)
{
	struct visit visit = { .locks = locks, .flags = flags };

	return maps_each(visit_mapping, &visit) ? visit.total : 0;
}

EXPORT int mlockall(int flags)
{
	const bool is_valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	const uint64_t total = is_valid && flags & MCL_CURRENT ? visit_ranges(false, flags) : 0;
	struct rlimit limit = { 0 };

	if (!total)
		return NEXT(mlockall)(flags);
	/*
	 * Locking more than the limit takes a privilege, which this tests without touching a page.
	 */
	SYSCALL(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
	if (total > limit.rlim_cur && NEXT(mlockall)(MCL_CURRENT | MCL_ONFAULT))
		return -1;
	SYSCALL(SYS_munlockall);
	visit_ranges(true, flags);
	return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}

OWN_NAME(mlockall);
