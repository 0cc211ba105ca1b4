/* Wrappers for the dynamic loader's functions. */
#include <dlfcn.h>

#include "next.h"
#include "session.h"
#include "stub.h"

/* Each is called by its namesake in loader.S, and returns the function to jump to. */
#define FORWARD(name)                                          \
	void *forward_##name(uintptr_t *return_slot);          \
	void *forward_##name(uintptr_t *return_slot)           \
	{                                                      \
		*return_slot = stub_destination(*return_slot); \
		return next_definition(WRAPPED_##name);        \
	}

FORWARD(dlopen)
FORWARD(dlmopen)
FORWARD(dlsym)

/* The next plugin may be loaded at the same addresses. */
EXPORT int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);

	module_forget_unloaded(site_forget_module);
	return result;
}
