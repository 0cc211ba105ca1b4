/* sanitized BUG: makes a mistake that some sanitizer reports, a few calls deep. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static void *volatile kept;
static volatile int number = INT_MAX;

#ifdef OWN_OPTIONS
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "exitcode=33";
}
#endif

/* It fixes the order of the two writes, and the sanitizer takes it for no order. */
static _Alignas(64) int has_raced;

APART static void *race(void *unused)
{
	number = 1;
	__atomic_store_n(&has_raced, 1, __ATOMIC_RELAXED);
	return NULL;
}

APART static void grab(void)
{
	kept = malloc(77);
}

/* NOLINTBEGIN(clang-analyzer-*): the mistakes are the point */
APART static void err(const char *bug)
{
	pthread_t thread;

	grab();
	if (!strcmp(bug, "freed")) {
		free(kept);
		number = *(unsigned char *)kept;
	} else if (!strcmp(bug, "uninitialised") && *(char *)kept) {
		number = 0;
	} else if (!strcmp(bug, "overflow")) {
		number = number + 1;
	} else if (!strcmp(bug, "race") && !pthread_create(&thread, NULL, race, NULL)) {
		while (!__atomic_load_n(&has_raced, __ATOMIC_RELAXED))
			continue;
		race(NULL);
		pthread_join(thread, NULL);
	}
	kept = NULL;
}
/* NOLINTEND(clang-analyzer-*) */

int main(int argc, char **argv)
{
	err(argv[1]);
	return 0;
}
