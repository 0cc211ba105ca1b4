/* Wrappers for the dynamic loader's functions. */
#include <dlfcn.h>

#include "next.h"
#include "plan/plans.h"
#include "process.h"
#include "session.h"
#include "stub.h"
#include "thread.h"

/*
 * Each is called by its namesake in loader.S, with the program's first three arguments, and returns
 * the function to jump to.
 */
void *forward_dlopen(const char *file, int flags, long unused, uintptr_t *return_slot);
void *forward_dlmopen(Lmid_t space, const char *file, int flags, uintptr_t *return_slot);
void *forward_dlsym(void *handle, const char *name, long unused, uintptr_t *return_slot);

/* Only then does dlsym look for new files, which takes a lock that it otherwise does not. */
static THREAD_LOCAL bool has_opened;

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
	has_opened = true;
	return forward(WRAPPED_dlopen, return_slot);
}

void *forward_dlmopen(Lmid_t space, const char *file, int flags, uintptr_t *return_slot)
{
	note_if_isolated(space, file, flags);
	return forward(WRAPPED_dlmopen, return_slot);
}

void *forward_dlsym(void *handle, const char *name, long unused, uintptr_t *return_slot)
{
	/* For a library that was linked without the usual start-up files. */
	if (has_opened)
		plans_update();
	has_opened = false;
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
