/* Usage: host ROUNDS lazy|now|deep PLUGIN... Loads, runs and unloads each plugin in turn. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int mode = *argv[2] == 'n' ? RTLD_NOW : RTLD_LAZY, sum = 0;

	if (*argv[2] == 'd')
		mode |= RTLD_DEEPBIND;
	for (int rounds = atoi(argv[1]); rounds; rounds--) {
		for (int i = 3; i < argc; i++) {
			void *plugin = dlopen(argv[i], mode);

			if (!plugin)
				return 1;

			int (*run)(void) = dlsym(plugin, "plugin_run");

			sum += run();
			dlclose(plugin);
			if (dlopen(argv[i], mode | RTLD_NOLOAD))
				return 2;
		}
	}
	printf("%d\n", sum);
	return 0;
}
