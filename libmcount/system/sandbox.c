#include "system/sandbox.h"

#include <linux/audit.h>

#include "system/kernel.h"

/* The kernel accepts no more instructions in all, and counts four extra for each filter. */
#define MAX_INSTRUCTIONS 32768

struct sandbox sandbox;

static struct sock_filter *filters;

uint32_t sandbox_action(struct seccomp_data call, uint32_t length)
{
	/* As signed numbers, stricter actions are less. */
	int32_t strictest = (int32_t)SECCOMP_RET_ALLOW;

	call.arch = ARCH_AUDIT;
	call.instruction_pointer = (uintptr_t)sandbox_syscall;
	for (uint32_t at = 0; filters && at < length; at += 1 + filters[at].k) {
		const int32_t action =
			(int32_t)ftr_seccomp_filter_run(filters + at + 1, filters[at].k, &call);

		strictest = action < strictest ? action : strictest;
	}
	return (uint32_t)strictest;
}

long sandbox_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	const struct seccomp_data call = { .nr = (int)number, .args = { a, b, c, d, e, f } };

	if (sandbox.forbids_all || !ftr_seccomp_allows(sandbox_action(call, sandbox.length)))
		return -EPERM;
	return arch_syscall(number, a, b, c, d, e, f);
}

uint32_t sandbox_store(const struct sock_fprog *filter)
{
	const uint32_t length = sandbox.length + 1 + filter->len;

	filters = filters ?: kernel_allocate(MAX_INSTRUCTIONS * sizeof(*filters));
	if (!filters || length > MAX_INSTRUCTIONS)
		return 0;
	filters[sandbox.length].k = filter->len;
	bytes_copy(filters + sandbox.length + 1, filter->filter, filter->len * sizeof(*filters));
	return length;
}
