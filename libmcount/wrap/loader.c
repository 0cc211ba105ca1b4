/* Wrappers for the dynamic loader's functions. */
#include <dlfcn.h>

#include "next.h"
#include "plan/plans.h"
#include "process.h"
#include "session.h"
#include "stub.h"

/*
 * Each is called by its namesake in loader.S, with the program's first three arguments, and returns
 * the function to jump to.
 */
void *forward_dlopen(const char *file, int flags, long unused, uintptr_t *return_slot);
void *forward_dlmopen(Lmid_t space, const char *file, int flags, uintptr_t *return_slot);
void *forward_dlsym(void *handle, const char *name, long unused, uintptr_t *return_slot);

static void *forward(enum wrapped_function function, uintptr_t *return_slot)
{
	*return_slot = stub_destination(*return_slot);
	return next_definition(function);
}

/* Such a library finds libc's empty hooks before ours. */
static void note_if_isolated(Lmid_t space, const char *file, int flags)
{
	if (file && !(flags & RTLD_NOLOAD) && (space != LM_ID_BASE || flags & RTLD_DEEPBIND))
		process_notify(&(struct notice){
			.kind = FTR_NOTICE_ISOLATED,
			.words = (const char *[]){ file, NULL },
		});
}

void *forward_dlopen(const char *file, int flags, long unused, uintptr_t *return_slot)
{
	note_if_isolated(LM_ID_BASE, file, flags);
	plans_expect_load(flags);
	return forward(WRAPPED_dlopen, return_slot);
}

void *forward_dlmopen(Lmid_t space, const char *file, int flags, uintptr_t *return_slot)
{
	note_if_isolated(space, file, flags);
	return forward(WRAPPED_dlmopen, return_slot);
}

void *forward_dlsym(void *handle, const char *name, long unused, uintptr_t *return_slot)
{
	plans_catch_up();
	return forward(WRAPPED_dlsym, return_slot);
}

/* The next plugin may be loaded at the same addresses. */
EXPORT int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);

	module_forget_unloaded(site_forget);
	plans_update();
	return result;
}
