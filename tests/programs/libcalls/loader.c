/* The loader identifies callers by their return addresses. Each line of output ends in 1. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "callee.h"

int main(void)
{
	printf("dlsym %d\n", dlsym(RTLD_NEXT, "taken") == address_of_taken());

	int_function *old = dlvsym(RTLD_NEXT, "versioned", "CALLEE_1");

	printf("dlvsym %d\n", old && old(0) == 100);
	printf("origin %d\n", dlopen("$ORIGIN/near/first.so", RTLD_LAZY) != NULL);
	printf("run path %d\n", dlopen("second.so", RTLD_LAZY) != NULL);
	printf("dlmopen %d\n", dlmopen(LM_ID_NEWLM, "second.so", RTLD_LAZY) != NULL);

	/* The first calls of once and of dlerror bind them, which must leave both errors alone. */
	void *missing = dlopen("missing.so", RTLD_LAZY);
	volatile int *error = &errno;

	*error = EDOM;
	once(0);
	printf("errno %d\n", *error == EDOM);
	printf("dlerror %d\n", !missing && dlerror());
	return 0;
}
