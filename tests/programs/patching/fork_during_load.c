/* Forks while a thread loads a large library, and prints how many children could not load one. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool loaded;

static void *load(void *path)
{
	void *handle = dlopen(path, RTLD_NOW);

	loaded = true;
	return handle;
}

int main(void)
{
	pthread_t thread;
	int hung = 0, status;

	pthread_create(&thread, NULL, load, "libstdc++.so.6");
	for (int i = 0; i < 20 && !loaded; i++) {
		usleep(1000);
		if (!fork()) {
			alarm(60);
			load("libresolv.so.2");
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		hung += WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
	printf("%d\n", hung);
	return 0;
}
