/*
 * Closes and opens a library between the runtime's arrival and ftr's stop, which then finds the
 * loader in the midst of relocating it. A thread in vfork cannot be stopped, and so holds ftr up.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The library writes to this as it is relocated, which lets the child of vfork end. */
#define GATE 77

#ifdef LIBRARY

static long call(long number, long first, const void *second, long third)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return number;
}

void work(void)
{
	puts("worked");
}

static void nothing(void)
{
}

static void (*choose(void))(void)
{
	if (call(SYS_write, GATE, "", 1) == 1)
		call(SYS_poll, 0, NULL, 200);
	return nothing;
}

void chosen(void) __attribute__((ifunc("choose")));
void (*const relocated_early)(void) = chosen;

#else

static int ends[2];

static void *reload(void *library)
{
	while (!dlopen("libmcount.so", RTLD_NOW | RTLD_NOLOAD))
		usleep(10000);
	usleep(200000);
	dup2(ends[1], GATE);
	dlclose(library);
	library = dlopen("./libslow.so", RTLD_NOW);
	getchar();
	((void (*)(void))dlsym(library, "work"))();
	exit(getchar() != EOF);
}

int main(void)
{
	pthread_t thread;
	char byte;

	setbuf(stdout, NULL);
	if (pipe(ends) || pthread_create(&thread, NULL, reload, dlopen("./libslow.so", RTLD_NOW)))
		return 1;
	/* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): it is the point */
	if (!vfork())
		_exit(close(ends[1]) || write(STDOUT_FILENO, "ready\n", 6) != 6 ||
		      read(ends[0], &byte, 1) != 1);
	/* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
	return pthread_join(thread, NULL);
}

#endif
