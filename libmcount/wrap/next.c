#include "next.h"

#include <dlfcn.h>

#include "arch.h"
#include "thread.h"

#define AS_STRING(name) #name,

static const char *const names[] = { WRAPPED_FUNCTIONS(AS_STRING) };
static void *definitions[WRAPPED_COUNT];

void *next_definition(enum wrapped_function function)
{
	if (definitions[function])
		return definitions[function];
	/* A look-up that fails would allocate, and leave its message for the program's dlerror. */
	if ((function == WRAPPED_pidfd_spawn || function == WRAPPED_pidfd_spawnp) && !pidfd_getpid)
		return NULL;
	if (!definitions[WRAPPED_dlsym])
		definitions[WRAPPED_dlsym] = dlvsym(RTLD_NEXT, "dlsym", ARCH_DLSYM_VERSION);
	if (function == WRAPPED_posix_spawn || function == WRAPPED_posix_spawnp) {
		/* Before glibc 2.36, dlsym gives the oldest version, which behaves differently. */
		definitions[function] = dlvsym(RTLD_NEXT, names[function], ARCH_SPAWN_VERSION);
	} else if (function != WRAPPED_dlsym) {
		__typeof__(dlsym) *look_up = definitions[WRAPPED_dlsym];

		definitions[function] = look_up(RTLD_NEXT, names[function]);
	}
	return definitions[function];
}

/* Wrappers also run in signal handlers and after vfork, where the loader must not be entered. */
__attribute__((constructor)) static void find_all(void)
{
	this_thread.in_runtime = true;
	for (int function = 0; function < WRAPPED_COUNT; function++)
		next_definition(function);
	this_thread.in_runtime = false;
}
