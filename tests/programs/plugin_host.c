/* Loads and runs ./plugin.so, then unloads it and overwrites it with each argument in turn. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PLUGIN "./plugin.so"

static void *run_plugin(void)
{
	void *handle = dlopen(PLUGIN, RTLD_NOW);
	int (*run)(void) = handle ? (int (*)(void))dlsym(handle, "plugin_run") : NULL;

	if (!run || run() != 7)
		exit(1);
	return handle;
}

static void overwrite(const char *source)
{
	int from = open(source, O_RDONLY), to = open(PLUGIN, O_WRONLY | O_TRUNC);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	close(from);
	close(to);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		dlclose(run_plugin());
		overwrite(argv[i]);
	}
	run_plugin();
	return unlink(PLUGIN);
}
