/*
 * Takes a hook out of running code. Only b, bl, nop and a few others may be exchanged while another
 * CPU runs them, so a patch is aimed past its hook instead of being undone.
 */
#include <fcntl.h>

#include "arch.h"
#include "system/kernel.h"

#define B 0x14000000U
#define BL 0x94000000U
#define NOP 0xd503201fU
#define BRANCH_OFFSET 0x03ffffffU

/* Trampolines have too few free registers to count by themselves. */
uint64_t *arch_count_cell(uintptr_t hook)
{
	return NULL;
}

struct code_change arch_change_to_unhook(bool is_patch, uintptr_t hook)
{
	const uint32_t *after = (const uint32_t *)hook;

	if (!is_patch)
		return (struct code_change){ (uintptr_t)&after[-1], NOP,
					     (after[-1] & ~BRANCH_OFFSET) == BL ? sizeof(*after) :
										  0 };

	const uintptr_t patch = arch_patched_function(hook);
	/* A trampoline that began by authenticating signs again after its hook. */
	const uintptr_t moved = (uintptr_t)&after[after[-5] != 0];

	return (struct code_change){ patch, B | ((moved - patch) / sizeof(*after) & BRANCH_OFFSET),
				     sizeof(*after) };
}

/* The kernel maintains the caches, and the page keeps its protection, BTI included. */
bool arch_change_code(const struct code_change *change)
{
	const long fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const long written =
		SYSCALL(SYS_pwrite64, fd, &change->bytes, change->size, change->address);

	SYSCALL(SYS_close, fd);
	return written == (long)change->size;
}
