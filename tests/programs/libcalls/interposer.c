/* For LD_PRELOAD: stands before the library's once, and passes the call on. */
#include <dlfcn.h>

#include "callee.h"

int once(int value)
{
	int_function *next = dlsym(RTLD_NEXT, "once");

	return next(value) + 1000;
}
