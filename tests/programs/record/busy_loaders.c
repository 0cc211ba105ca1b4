/* busy_loaders N PLUGIN...: a thread for each plugin loads it, calls it and unloads it, N times. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long rounds;

static void *load_often(void *path)
{
	for (long i = 0; i < rounds; i++) {
		void *plugin = dlopen(path, RTLD_NOW);

		if (!plugin || ((int (*)(void))dlsym(plugin, "plugin_run"))() != 2)
			abort();
		dlclose(plugin);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[argc];

	rounds = strtol(argv[1], NULL, 10);
	for (int i = 2; i < argc; i++)
		pthread_create(&threads[i], NULL, load_often, argv[i]);
	for (int i = 2; i < argc; i++)
		pthread_join(threads[i], NULL);
	puts("done");
	return 0;
}
