/*
 * Limits on address space that the program sets. The kernel is given room for the runtime on top,
 * and the program, and those that it starts, are shown the limits that were asked for.
 */
/* A distribution's flags may define this, which would rename each function to its 64-bit twin. */
#undef _FILE_OFFSET_BITS
#include <sys/resource.h>

#include "session/session.h"
#include "system/kernel.h"
#include "wrap/footprint.h"
#include "wrap/next.h"

static rlim_t as_asked(rlim_t limit)
{
	for (size_t i = 0; i < FTR_RAISED_LIMITS; i++)
		if (__atomic_load_n(&shared->raised_limits[i].real, __ATOMIC_ACQUIRE) == limit)
			return limit ? shared->raised_limits[i].asked : 0;
	return limit;
}

/*
 * Adds the runtime's footprint to a limit. The result exceeds the present hard limit only if the
 * program itself asks for that.
 */
static rlim_t with_room(rlim_t asked, rlim_t hard)
{
	const rlim_t wanted = asked + footprint_size();
	const rlim_t real = asked > as_asked(hard) || wanted < hard ? wanted : hard;

	if (wanted < asked)
		return asked;
	if (as_asked(real) != asked) {
		struct ftr_raised_limit *entry =
			&shared->raised_limits[session_new_id(&shared->last_raised_limit) %
					       FTR_RAISED_LIMITS];

		entry->asked = asked;
		__atomic_store_n(&entry->real, real, __ATOMIC_RELEASE);
	}
	return real;
}

static bool concerns_us(pid_t pid, int resource)
{
	return resource == RLIMIT_AS && (session_active() || shared) &&
	       (!pid || pid == SYSCALL(SYS_getpid));
}

static const struct rlimit *raise_if_ours(pid_t pid, int resource, const struct rlimit *asked,
					  struct rlimit *raised)
{
	struct rlimit now = { 0 };

	if (!asked || !concerns_us(pid, resource) || asked->rlim_cur > asked->rlim_max ||
	    SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &now))
		return asked;
	raised->rlim_max = with_room(asked->rlim_max, now.rlim_max);
	raised->rlim_cur = with_room(asked->rlim_cur, raised->rlim_max);
	return raised;
}

static int lower_if_ours(pid_t pid, int resource, struct rlimit *limit, int result)
{
	if (!result && limit && concerns_us(pid, resource))
		*limit = (struct rlimit){ as_asked(limit->rlim_cur), as_asked(limit->rlim_max) };
	return result;
}

EXPORT int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
	return lower_if_ours(0, resource, limit, NEXT(getrlimit)(resource, limit));
}

EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
	struct rlimit raised;

	return NEXT(setrlimit)(resource, raise_if_ours(0, resource, limit, &raised));
}

EXPORT int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
		   struct rlimit *old)
{
	struct rlimit raised;

	return lower_if_ours(
		pid, resource, old,
		NEXT(prlimit)(pid, resource, raise_if_ours(pid, resource, limit, &raised), old));
}

/* On a 64-bit machine these are the same functions. */
__asm__(".globl getrlimit64, setrlimit64, prlimit64\n"
	".set getrlimit64, getrlimit\n"
	".set setrlimit64, setrlimit\n"
	".set prlimit64, prlimit");
