/*
 * System calls, made directly. They touch neither errno nor vector registers, and are not
 * cancellation points.
 */
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include <ftr/protocol.h>
#include <ftr/runtime_calls.h>

#include "arch.h"
#include "system/bytes.h"
#include "system/sandbox.h"

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
	return __builtin_expect(sandbox_exists(), 0) ? sandbox_syscall(number, a, b, c, d, e, f) :
						       arch_syscall(number, a, b, c, d, e, f);
}

#define SYSCALL6(number, a, b, c, d, e, f, ...) \
	kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL(...) SYSCALL6(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline bool kernel_failed(long result)
{
	return result < 0 && result >= -4095;
}

/* Zeroed pages, or NULL. */
static inline void *kernel_allocate(size_t size)
{
	long address = SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return kernel_failed(address) ? NULL : (void *)address;
}

static inline void kernel_free(void *memory, size_t size)
{
	SYSCALL(SYS_munmap, memory, size);
}

/* Maps the pages now, at less cost than a fault for each. Before Linux 5.14 it does nothing. */
static inline void kernel_populate(void *start, size_t size)
{
	size_t before = (uintptr_t)start % arch_page_size();

	SYSCALL(SYS_madvise, (char *)start - before, before + size, MADV_POPULATE_WRITE);
}

/* Returns the mask to restore. */
static inline uint64_t kernel_block_signals(void)
{
	uint64_t all = UINT64_MAX, old = 0;

	SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof(all));
	return old;
}

static inline void kernel_restore_signals(uint64_t mask)
{
	SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

/* Whether eight bytes can be read. The kernel copies the new mask before it refuses the request. */
static inline bool kernel_can_read(const void *address)
{
	return SYSCALL(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

/*
 * Copies up to a page of memory that may be unmapped at any moment, which only the kernel can do
 * safely.
 */
static inline bool kernel_read(void *to, uintptr_t address, size_t size)
{
	struct iovec ours = { to, size }, theirs = { (void *)address, size };
	long got = SYSCALL(SYS_process_vm_readv, SYSCALL(SYS_gettid), &ours, 1, &theirs, 1, 0);

	if (got != -ENOSYS && got != -EPERM)
		return got == (long)size;
	/* Some sandboxes and emulators refuse that call. */
	if (!kernel_can_read((void *)(address & -sizeof(uint64_t))) ||
	    !kernel_can_read((void *)((address + size - 1) & -sizeof(uint64_t))))
		return false;
	bytes_copy(to, (const void *)address, size);
	return true;
}
