/* Uses <ftr.h> in the way that its argument names. It is also built as C++, and as a library. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ftr.h>

#define KEPT __attribute__((noinline))
#define THREADS 4
#define ROUNDS 3000

static jmp_buf escape;
static volatile int sink;

KEPT static void leaf(void)
{
	sink = 1;
}

KEPT static void other(void)
{
	sink = 2;
}

KEPT static void nested(void)
{
	ftr_region outer = ftr_region_begin("outer");

	leaf();
	{
		FTR_REGION("inner");
		ftr_mark("hello");
		leaf();
	}
	other();
	ftr_region_end(outer);
}

KEPT static ftr_region start(void)
{
	ftr_region region = ftr_region_begin("span");

	leaf();
	return region;
}

KEPT static void stop(ftr_region region)
{
	ftr_region_end(region);
	other();
}

KEPT static void across(void)
{
	ftr_region region = start();

	leaf();
	stop(region);
	leaf();
}

KEPT static void unbalanced(void)
{
	ftr_region none = { 0 }, outer = ftr_region_begin("outer");

	ftr_region_end(none);
	ftr_region_begin("forgotten");
	ftr_region_end(outer);
	ftr_region_end(outer);
}

KEPT static void leap(void)
{
	ftr_region_begin("skipped");
	longjmp(escape, 1);
}

KEPT static void jump(void)
{
	FTR_REGION("around");

	if (!setjmp(escape))
		leap();
	ftr_mark("landed");
}

KEPT static void texts(void)
{
	char text[2001] = "";

	for (size_t i = 0; i + 2 < sizeof(text); i += 2)
		memcpy(text + i, "\xc3\xa9", 3);
	ftr_mark(text);
	ftr_mark(NULL);
	ftr_mark("\"a\"\n\x1b\xff");
	ftr_region_end(ftr_region_begin(text));
	ftr_region_end(ftr_region_begin(NULL));
}

KEPT static void names(void)
{
	for (int i = 0; i < 65536 + 10; i++) {
		char name[16];

		snprintf(name, sizeof(name), "%d", i);
		ftr_region_end(ftr_region_begin(name));
	}
	leaf();
}

static void handle(int number)
{
	FTR_REGION("handler");

	ftr_mark("signal");
}

static void *work(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		char text[64];
		FTR_REGION("round");

		snprintf(text, sizeof(text), "%0*d", i % 60, i);
		ftr_mark(text);
		if (i % 100 == 0)
			raise(SIGUSR1);
	}
	return unused;
}

KEPT static void threads(void)
{
	pthread_t all[THREADS];

	signal(SIGUSR1, handle);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

KEPT static void forks(void)
{
	FTR_REGION("both");

	if (fork())
		wait(NULL);
	else
		ftr_mark("child");
}

KEPT static void switches(void)
{
	ftr_mark("first");
	ftr_off();
	nested();
	ftr_on();
	{
		FTR_REGION("seen");
		other();
	}
	ftr_mark("last");
}

KEPT static void interrupted(void)
{
	ftr_region lasting = ftr_region_begin("lasting"), brief = ftr_region_begin("brief");

	ftr_off();
	ftr_region_end(brief);
	ftr_on();
	for (int i = 0; i < 10 * ROUNDS; i++)
		ftr_region_end(ftr_region_begin("many"));
	ftr_region_end(lasting);
}

KEPT static void snapshot(void)
{
	for (int i = 0; i < ROUNDS; i++)
		other();
	nested();
	ftr_snapshot();
}

KEPT static void snapshots(void)
{
	ftr_snapshot();
	ftr_off();
	ftr_on();
	ftr_snapshot();
	ftr_off();
}

#ifdef __cplusplus
KEPT static void thrower(void)
{
	FTR_REGION("thrown");

	throw 1;
}

KEPT static void catcher(void)
{
	try {
		FTR_REGION("tried");

		thrower();
	} catch (int) {
		ftr_mark("caught");
	}
}
#endif

static const struct {
	const char *name;
	void (*run)(void);
} uses[] = {
	{ "nested", nested },	  { "across", across },	      { "unbalanced", unbalanced },
	{ "jump", jump },	  { "texts", texts },	      { "names", names },
	{ "threads", threads },	  { "forks", forks },	      { "switches", switches },
	{ "snapshot", snapshot }, { "snapshots", snapshots }, { "interrupted", interrupted },
#ifdef __cplusplus
	{ "catcher", catcher },
#endif
};

/* Fails if the first use, which looks for the runtime, changes errno. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
	for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++) {
		if (argc > 1 && !strcmp(argv[1], uses[i].name)) {
			errno = EDOM;
			uses[i].run();
			return i == 0 && errno != EDOM;
		}
	}
	return 2;
}
