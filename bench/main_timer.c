/* Preloaded into an untraced program, this writes the nanoseconds that its main takes to stderr. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef int main_function(int argc, char **argv, char **environment);
typedef int starter(main_function *main, int argc, char **argv, void *init, void *fini,
		    void *loader_fini, void *stack_end);

starter __libc_start_main;

static main_function *real_main;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int timed_main(int argc, char **argv, char **environment)
{
	long long start = now();
	int status = real_main(argc, argv, environment);

	fprintf(stderr, "%lld\n", now() - start);
	return status;
}

int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end)
{
	starter *start = (starter *)dlsym(RTLD_NEXT, "__libc_start_main");

	real_main = main;
	return start(timed_main, argc, argv, init, fini, loader_fini, stack_end);
}
