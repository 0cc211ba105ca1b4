/* Makes system calls in the way that its argument names, and fails unless they behave as usual. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))
#define THREADS 4
#define I386_GETPID 20 /* writev, among the 64-bit numbers */

static char *self;
static int ends[2];

static int status_of(pid_t child, int options)
{
	int status;

	CHECK(waitpid(child, &status, options) == child);
	return status;
}

static void ask(int times)
{
	while (times--)
		syscall(SYS_getpgid, 0);
}

static void miss(void)
{
	CHECK(open("no \"such\" file", O_RDONLY) < 0 && errno == ENOENT);
}

static void plain(void)
{
	ask(3);
	miss();
	CHECK(syscall(9999) < 0 && errno == ENOSYS);
}

static void *work(void *unused)
{
	ask(100);
	return NULL;
}

static void family(void)
{
	pthread_t threads[THREADS];
	pid_t child = fork();

	if (!child) {
		ask(10);
		_exit(7);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	CHECK(WEXITSTATUS(status_of(child, 0)) == 7);
	child = vfork(); /* NOLINT: it is what is tested */
	if (!child) {
		execl(self, self, "plain", NULL);
		_exit(1);
	}
	CHECK(status_of(child, 0) == 0);
}

static void *replace(void *unused)
{
	execl(self, self, "plain", NULL);
	return NULL;
}

static void thread_exec(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace, NULL);
	pthread_join(thread, NULL);
	exit(1);
}

static void feed(int number)
{
	CHECK(write(ends[1], "x", 1) == 1); /* NOLINT: it does not fail */
}

/* Sends the parent a signal once it sleeps, and perhaps a byte once it sleeps again. */
static void disturb(int number, int with_byte)
{
	char path[64], state;

	if (fork())
		return;
	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	for (int round = 0; round <= with_byte; round++) {
		do {
			FILE *file = fopen(path, "r");

			CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
			fclose(file);
		} while (state != 'S');
		if (round)
			feed(0);
		else
			kill(getppid(), number);
	}
	_exit(0);
}

static void restart(void)
{
	char byte;

	CHECK(!pipe(ends));
	signal(SIGUSR1, feed);
	disturb(SIGUSR1, 0);
	CHECK(read(ends[0], &byte, 1) == 1);
}

static void ignored(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);

	CHECK(!pipe(ends) && !epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event));
	disturb(SIGWINCH, 1);
	CHECK(epoll_wait(poller, &event, 1, -1) == 1);
}

static void stop(void)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		ask(1);
		_exit(access("continued", F_OK));
	}
	CHECK(WSTOPSIG(status_of(child, WUNTRACED)) == SIGSTOP);
	ask(100);
	close(creat("continued", 0600));
	kill(child, SIGCONT);
	CHECK(status_of(child, 0) == 0);
}

static void debugger(void)
{
	pid_t child = fork();

	if (!child)
		_exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
	CHECK(status_of(child, 0) == 0);
	child = fork();
	if (!child)
		_exit(pause());

	long attached = ptrace(PTRACE_SEIZE, child, NULL, NULL);

	kill(child, SIGKILL);
	CHECK(!attached && WTERMSIG(status_of(child, 0)) == SIGKILL);
}

static void narrow(void)
{
	long result = I386_GETPID;

	__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
	CHECK(result > 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "plain", plain },	  { "family", family },	  { "thread_exec", thread_exec },
		{ "restart", restart },	  { "ignored", ignored }, { "stop", stop },
		{ "debugger", debugger }, { "narrow", narrow },
	};

	self = argv[0];
	for (size_t i = 0; argc > 1 && i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(argv[1], ways[i].name))
			ways[i].run();
	return 0;
}
