/* Built with -O2, these jump to the loader, which tells its caller by the return address. */
#include <dlfcn.h>
#include <stdio.h>

#include "../../cases/case.h"

FN static void *load(const char *name)
{
	return dlopen(name, RTLD_NOW);
}

FN static void *find_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

int main(void)
{
	void *plugin = load("$ORIGIN/plugin.so"), *next = find_next("puts");

	printf("%s %s\n", plugin ? "loaded" : "missing", next ? "found" : "missing");
	return 0;
}
