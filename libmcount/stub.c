#include "stub.h"

#include "kernel.h"

#define BATCH_SIZE 16384

extern uint8_t return_stubs[] __attribute__((visibility("hidden")));

static bool batch_ready[STUBS_SIZE / BATCH_SIZE];
static bool refused;

extern char _Unwind_RaiseException[] __attribute__((weak));
extern char ARCH_LIBUNWIND_STEP[] __attribute__((weak));

/*
 * libunwind 1.6 crashes on the stubs' unwind rules. The recorder puts libgcc ahead of it for the
 * program that it starts, but not for those that this one starts in turn.
 */
static bool libunwind_throws(void)
{
	return ARCH_LIBUNWIND_STEP && module_find((uintptr_t)ARCH_LIBUNWIND_STEP).start ==
					      module_find((uintptr_t)_Unwind_RaiseException).start;
}

/*
 * The code is written elsewhere and moved into place, so it is never writable and executable at
 * once, and threads that race here replace it with the same bytes.
 */
static bool install_batch(uintptr_t address)
{
	uint8_t *code = kernel_allocate(BATCH_SIZE);

	if (!code)
		return false;
	for (size_t offset = 0; offset < BATCH_SIZE; offset += SITE_SIZE)
		arch_write_stub(code + offset, address + offset);
	refused = SYSCALL(SYS_mprotect, code, BATCH_SIZE, PROT_READ | PROT_EXEC) != 0;
	if (!refused && !kernel_failed(SYSCALL(SYS_mremap, code, BATCH_SIZE, BATCH_SIZE,
					       MREMAP_MAYMOVE | MREMAP_FIXED, address)))
		return true;
	kernel_free(code, BATCH_SIZE);
	return false;
}

uintptr_t stub_prepare(uint32_t index)
{
	size_t offset = (size_t)index * SITE_SIZE, batch = offset / BATCH_SIZE;

	if (arch_has_shadow_stack())
		return 0;
	if (!__atomic_load_n(&batch_ready[batch], __ATOMIC_ACQUIRE)) {
		if (refused || libunwind_throws() ||
		    !install_batch((uintptr_t)return_stubs + batch * BATCH_SIZE))
			return 0;
		__atomic_store_n(&batch_ready[batch], true, __ATOMIC_RELEASE);
	}
	return (uintptr_t)return_stubs + offset + STUB_ENTRY;
}

const struct site *stub_site(uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)return_stubs;

	return offset < STUBS_SIZE ? &local_sites[offset / SITE_SIZE] : NULL;
}
