/* Spends CPU time in places that its first argument picks. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))
#define PAGES 300

static volatile long sink;

UNTRACED static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(ms, times)                                 \
	for (long end = cpu_ms() + (ms); cpu_ms() < end;) \
		for (int i = 0; i < (times); i++)

static void in_main(void)
{
	FOR_MS(20, 100000) sink++; /* the hot line */
}

UNTRACED static void before_hooks(void)
{
	FOR_MS(10, 100000) sink++;
}

static void in_thread(void)
{
	FOR_MS(10, 100000) sink++;
}

static void in_child(void)
{
	FOR_MS(10, 100000) sink++;
}

static void tiny(void)
{
}

UNTRACED static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	before_hooks();
	in_thread();
	return NULL;
}

static void run_family(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	if (!fork()) {
		in_child();
		execl("/proc/self/exe", "again", "main", NULL);
	}
	wait(NULL);
}

static void touch_pages(void)
{
	char *pages = mmap(NULL, PAGES * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	for (int i = 0; i < PAGES; i++)
		pages[i * 4096] = 1;
}

/* The alignment leaves the PLT on a page with only _init. */
__attribute__((aligned(4096))) static void fault_in_plt(void)
{
	extern char _init[];

	madvise((void *)((unsigned long)_init & -4096UL), 4096, MADV_DONTNEED);
	sink = getppid();
}

/* Runs two copies of a countdown, and names one. */
static void run_jit(void)
{
	static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3";
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(code, loop, sizeof(loop));
	memcpy(code + 64, loop, sizeof(loop));
	mprotect(code, 4096, PROT_READ | PROT_EXEC);
	sprintf(path, "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	fprintf(map, "%lx 6 made at run time\n", (unsigned long)code);
	fclose(map);
	puts(path);
	FOR_MS(20, 2)((void (*)(long))(code + 64 * i))(100000);
}

static void run_plugins(char **paths)
{
	for (; *paths; paths++) {
		void *plugin = dlopen(*paths, RTLD_NOW);
		void (*spin)(long) = dlsym(plugin, "spin");

		FOR_MS(10, 1) spin(100000);
		dlclose(plugin);
	}
}

static void *serve(void *unused)
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
		run_family();
		in_main();
		puts("done");
		fflush(stdout);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (!strcmp(argv[1], "main"))
		in_main();
	if (!strcmp(argv[1], "family"))
		run_family();
	if (!strcmp(argv[1], "faults"))
		touch_pages();
	if (!strcmp(argv[1], "jit"))
		run_jit();
	if (!strcmp(argv[1], "plugins"))
		run_plugins(argv + 2);
	if (!strcmp(argv[1], "calls"))
		FOR_MS(60, 10000) tiny();
	if (!strcmp(argv[1], "clock"))
		FOR_MS(20, 10000) clock_gettime(CLOCK_MONOTONIC_COARSE, &(struct timespec){ 0 });
	if (!strcmp(argv[1], "plt"))
		fault_in_plt();
	if (!strcmp(argv[1], "serve")) {
		pthread_create(&thread, NULL, serve, NULL);
		pthread_join(thread, NULL);
	}
	return 0;
}
