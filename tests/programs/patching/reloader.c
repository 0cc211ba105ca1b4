/* reloader COUNT LIBRARY...: loads, runs and unloads each in turn; prints the mappings gained. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void run_plugin(const char *path)
{
	void *handle = dlopen(path, RTLD_NOW);
	int (*run)(void) = handle ? (int (*)(void))dlsym(handle, "plugin_run") : NULL;

	if (!run || run() != 7 || dlclose(handle))
		exit(1);
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int count = 0;

	if (!maps)
		exit(1);
	for (int byte; (byte = getc(maps)) != EOF;)
		count += byte == '\n';
	fclose(maps);
	return count;
}

int main(int argc, char **argv)
{
	int before = count_mappings();

	for (long left = strtol(argv[1], NULL, 10); left; left--)
		for (int i = 2; i < argc; i++)
			run_plugin(argv[i]);
	printf("%d\n", count_mappings() - before);
	return 0;
}
