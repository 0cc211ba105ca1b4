/* plugins_in_turn HOW: runs first.so and then second.so, and loads both by the same name. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int run(const char *how, const char *source, int copy)
{
	char path[64];

	if (!strcmp(how, "memory"))
		copy = memfd_create("plugin", 0);
	else if (!strcmp(how, "unlinked"))
		copy = open("copy.so", O_RDWR | O_CREAT, 0700);
	else
		copy = dup(copy);
	unlink("copy.so");
	lseek(copy, 0, SEEK_SET);
	sendfile(copy, open(source, O_RDONLY), NULL, 1 << 30);
	dup2(copy, 99);
	close(copy);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", 99);

	void *plugin = dlopen(path, RTLD_NOW);

	if (strcmp(how, "rewritten") != 0)
		close(99);
	/* The kernel's clock for files may move only once in a tick. */
	usleep(20000);
	return ((int (*)(int))dlsym(plugin, "entry"))(-1) || dlclose(plugin);
}

int main(int argc, char **argv)
{
	const int reused = memfd_create("plugin", 0);

	return run(argv[1], "first.so", reused) || run(argv[1], "second.so", reused);
}
