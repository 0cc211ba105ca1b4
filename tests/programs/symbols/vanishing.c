/* vanishing HOW: loads plugin.so in a way that leaves no such file, and then calls it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char path[64] = "./plugin.so";
	int copy = -1;

	if (!strcmp(argv[1], "memory")) {
		copy = memfd_create("plugin", 0);
		sendfile(copy, open(path, O_RDONLY), NULL, 1 << 30);
		unlink(path);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	}

	void *plugin = dlopen(path, RTLD_NOW);

	if (!strcmp(argv[1], "replaced"))
		rename("other.so", path);
	else
		unlink(path);
	close(copy);
	return ((int (*)(int))dlsym(plugin, "entry"))(-1);
}
