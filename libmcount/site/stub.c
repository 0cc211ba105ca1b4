#include "site/stub.h"

#include <sys/param.h>

#include "arch.h"
#include "site/stub_policy.h"
#include "system/code_pages.h"

#define BATCH_SIZE MAX(16384, FTR_LARGEST_PAGE)

extern uint8_t return_stubs[] __attribute__((visibility("hidden")));

static bool batch_ready[STUBS_SIZE / BATCH_SIZE];

uintptr_t stub_prepare(uint32_t index, uintptr_t caller)
{
	size_t offset = (size_t)index * SITE_SIZE, batch = offset / BATCH_SIZE;

	if (!stub_is_allowed(caller))
		return 0;
	if (!__atomic_load_n(&batch_ready[batch], __ATOMIC_ACQUIRE)) {
		if (!code_install(return_stubs + batch * BATCH_SIZE, BATCH_SIZE, SITE_SIZE,
				  arch_write_stub))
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
