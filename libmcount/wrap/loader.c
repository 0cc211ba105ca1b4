/* Wrappers for the dynamic loader's functions. */
#include "wrap/loader.h"

#include <dlfcn.h>

#include "plan/plans.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "site/stub.h"
#include "synthetic.h"
#include "system/kernel.h"
#include "system/link_map.h"
#include "system/symbol_table.h"
#include "wrap/next.h"

struct forwarding {
	void *function;
	/* The return address to show the function; or 0 to leave the one in the slot. */
	uintptr_t proxy;
};

/* Each is called by its namesake in loader.S, with the program's first three arguments. */
struct forwarding forward_dlopen(const char *file, int flags, long unused, uintptr_t *return_slot);
struct forwarding forward_dlmopen(Lmid_t space, const char *file, int flags,
				  uintptr_t *return_slot);
struct forwarding forward_dlsym(void *handle, const char *name, long unused,
				uintptr_t *return_slot);
struct forwarding forward_dlvsym(void *handle, const char *name, const char *version,
				 uintptr_t *return_slot);

static THREAD_LOCAL struct {
	uintptr_t *slot;
	uintptr_t proxy;
} opening;

/*
 * The proxy lies in _fini, which has no unwind rules, so an unwinder that comes to it stops and is
 * not misled.
 */
static uintptr_t proxy_for(uintptr_t caller)
{
	struct loaded_file file;

	if (!link_map_find(caller, &file))
		return 0;

	const struct symbol_table table = { file.dynamic, .bias = file.bias };
	const uintptr_t fini = symbol_table_address(&table, DT_FINI);

	return fini ? arch_find_proxy_return(fini) : 0;
}

/* Without a proxy, the real return address is put back, and the recorder infers the return. */
static struct forwarding forward(enum wrapped_function function, uintptr_t *return_slot)
{
	const uintptr_t caller = stub_destination(*return_slot);
	const bool was_in_runtime = this_thread.in_runtime;

	this_thread.in_runtime = true;

	const uintptr_t proxy = caller != *return_slot ? proxy_for(caller) : 0;

	this_thread.in_runtime = was_in_runtime;
	if (!proxy)
		*return_slot = caller;
	if (function == WRAPPED_dlopen || function == WRAPPED_dlmopen) {
		opening.slot = proxy ? return_slot - 2 : NULL;
		opening.proxy = proxy;
	}
	return (struct forwarding){ next_definition(function), proxy };
}

/*
 * Removes the proxy from the dlopen in progress, before any constructor can unwind through it. The
 * call may be long over, and its stack gone.
 */
static void drop_proxy(void)
{
	uintptr_t *slot = opening.slot;

	opening.slot = NULL;
	if (slot && kernel_can_read(slot) && kernel_can_read(slot + 1) &&
	    slot[0] == opening.proxy && slot[1] == (uintptr_t)after_proxy_return)
		slot[0] = slot[1];
}

/* A file's _init calls this: after all new files are relocated, and before their constructors. */
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
	drop_proxy();
	plans_update();
	synthetic_note_load(__builtin_return_address(0));
}

struct forwarding forward_dlopen(const char *file, int flags, long unused, uintptr_t *return_slot)
{
	plans_expect_load(flags);
	return forward(WRAPPED_dlopen, return_slot);
}

struct forwarding forward_dlmopen(Lmid_t space, const char *file, int flags, uintptr_t *return_slot)
{
	/* Another namespace has a libc of its own, with empty hooks, and no runtime. */
	if (space == LM_ID_BASE)
		plans_expect_load(flags);
	else if (file && !(flags & RTLD_NOLOAD))
		process_notify_text(FTR_NOTICE_ISOLATED, 0, file);
	return forward(WRAPPED_dlmopen, return_slot);
}

struct forwarding forward_dlsym(void *handle, const char *name, long unused, uintptr_t *return_slot)
{
	plans_catch_up();
	return forward(WRAPPED_dlsym, return_slot);
}

struct forwarding forward_dlvsym(void *handle, const char *name, const char *version,
				 uintptr_t *return_slot)
{
	plans_catch_up();
	return forward(WRAPPED_dlvsym, return_slot);
}

/* The next plugin may be loaded at the same addresses. */
EXPORT int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);

	module_forget_unloaded(site_forget);
	plans_update();
	return result;
}
