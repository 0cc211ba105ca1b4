/* Takes 400 page faults on one line and then, after a sleep, 100 in an inlined function. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096L
#define TOUCH(pages, count)                        \
	for (int page = 0; page < (count); page++) \
		(pages)[page * PAGE] = 1;

static inline __attribute__((always_inline)) void lesser(volatile char *pages)
{
	TOUCH(pages, 100) /* within */
}

static __attribute__((noinline, used)) void planted(volatile char *pages)
{
	TOUCH(pages, 400) /* most */
	usleep(20000);
	lesser(pages + 400 * PAGE); /* rest */
}

int main(void)
{
	planted(mmap(NULL, 500 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return 0;
}
