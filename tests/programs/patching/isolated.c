/* isolated plain|deep|apart: loads ./plugin.so, which is this file too, and calls into it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int answer(void);

int answer(void)
{
	return 42;
}

int main(int argc, char **argv)
{
	int flags = RTLD_NOW | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0);
	void *plugin = strcmp(argv[1], "apart") == 0 ? dlmopen(LM_ID_NEWLM, "./plugin.so", flags) :
						       dlopen("./plugin.so", flags);
	int (*function)(void) = plugin ? dlsym(plugin, "answer") : NULL;

	printf("%d\n", function ? function() : 0);
	return 0;
}
