/*
 * Imports a function that no library has at the start. Each argument is a step: "call" calls it,
 * "close" closes the last library, and any other is a library to open.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int plugin_run(void);

int main(int argc, char **argv)
{
	void *library = NULL;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "call"))
			dprintf(1, "%d\n", plugin_run());
		else if (library && !strcmp(argv[i], "close"))
			dlclose(library);
		else
			library = dlopen(argv[i], RTLD_LAZY | RTLD_GLOBAL);
	}
	return 0;
}
