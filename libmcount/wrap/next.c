#include "wrap/next.h"

#include <dlfcn.h>

#include "arch.h"
#include "session/thread.h"
#include "system/symbol_table.h"

#define AS_STRING(name) #name,

static const char *const names[] = { WRAPPED_FUNCTIONS(AS_STRING) };
static void *definitions[WRAPPED_COUNT];

static void *find_version(const char *name, const char *version)
{
	__typeof__(dlvsym) *find = (__typeof__(dlvsym) *)symbol_table_find_next("dlvsym");

	return find(RTLD_NEXT, name, version);
}

/*
 * This avoids dlsym, which may allocate, since an allocator that is starting up may call a wrapper.
 */
static void *look_up(enum wrapped_function function)
{
	if ((function == WRAPPED_pidfd_spawn || function == WRAPPED_pidfd_spawnp) && !pidfd_getpid)
		return NULL;
	/* These have an older version that behaves differently. */
	if (function == WRAPPED_posix_spawn || function == WRAPPED_posix_spawnp)
		return find_version(names[function], ARCH_SPAWN_VERSION);
	return (void *)symbol_table_find_next(names[function]);
}

void *next_definition(enum wrapped_function function)
{
	if (!definitions[function])
		definitions[function] = look_up(function);
	return definitions[function];
}

/* Wrappers also run in signal handlers and after vfork, where the loader must not be entered. */
__attribute__((constructor)) static void find_versioned(void)
{
	this_thread.in_runtime = true;
	next_definition(WRAPPED_posix_spawn);
	next_definition(WRAPPED_posix_spawnp);
	this_thread.in_runtime = false;
}
