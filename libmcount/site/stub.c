#include "site/stub.h"

#include <sys/param.h>

#include "arch.h"
#include "session/session.h"
#include "site/probe.h"
#include "system/kernel.h"
#include "system/table.h"

#define BATCH_SIZE MAX(16384, FTR_LARGEST_PAGE)

extern uint8_t return_stubs[] __attribute__((visibility("hidden")));

static bool batch_ready[STUBS_SIZE / BATCH_SIZE];

/*
 * Every sanitizer's shared library defines this. The recorder finds sanitizers that are linked in.
 */
extern char __sanitizer_set_report_path[] __attribute__((weak));
extern char _Unwind_RaiseException[] __attribute__((weak));
extern char ARCH_LIBUNWIND_STEP[] __attribute__((weak));

/* hooks.S reads this. */
bool has_sanitizer;

static bool has_loaded_libunwind;

/*
 * libunwind 1.6 crashes on the stubs' unwind rules. The recorder preloads libgcc ahead of it for
 * the program that the recorder starts, but not for programs that are started in turn. A plugin
 * that loads libunwind throws through it, unless the program began with another unwinder.
 */
static bool libunwind_throws(void)
{
	if (!_Unwind_RaiseException)
		return has_loaded_libunwind;
	return ARCH_LIBUNWIND_STEP && module_find((uintptr_t)ARCH_LIBUNWIND_STEP).start ==
					      module_find((uintptr_t)_Unwind_RaiseException).start;
}

static struct ftr_traits traits_of(struct module module)
{
	const struct ftr_traits traits = module_open(&module);

	if (traits.is_sanitized || __sanitizer_set_report_path)
		has_sanitizer = true;
	if (traits.needs_libunwind)
		has_loaded_libunwind = true;
	return traits;
}

/*
 * Code outside any file comes from a JIT compiler, whose virtual machine looks up its return
 * addresses.
 */
static bool is_managed(uintptr_t caller)
{
	const struct module module = module_find(caller);
	const struct ftr_traits traits = traits_of(module);

	if (module.start)
		return caller - module.bias - traits.managed_start < traits.managed_size;
	/* Some systems keep the signal restorer outside any file. */
	return !kernel_can_read((const void *)caller) ||
	       arch_classify_caller(caller, caller) != FTR_SITE_SIGNAL;
}

static bool is_allowed(uintptr_t caller)
{
	if (!arch_allows_stubs())
		return false;
	/* No other code runs during a probe, and without it nothing would be known of the hooks. */
	if (caller == (uintptr_t)probe_caller)
		return true;
	if (shared->keeps_returns)
		return false;
	traits_of(module_of_executable());
	return (module_is_ours(caller) || !is_managed(caller)) && !has_sanitizer &&
	       !libunwind_throws();
}

uintptr_t stub_prepare(uint32_t index, uintptr_t caller)
{
	size_t offset = (size_t)index * SITE_SIZE, batch = offset / BATCH_SIZE;

	if (!is_allowed(caller))
		return 0;
	if (!__atomic_load_n(&batch_ready[batch], __ATOMIC_ACQUIRE)) {
		if (!table_install_code(return_stubs + batch * BATCH_SIZE, BATCH_SIZE, SITE_SIZE,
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
