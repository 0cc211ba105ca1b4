/* Leaves the CPU in the way that its argument names. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

UNTRACED static struct rusage usage(void)
{
	struct rusage result;

	getrusage(RUSAGE_THREAD, &result);
	return result;
}

/* Until it has really slept, which a delay before the call could prevent. */
static void *nap(void *unused)
{
	for (long before = usage().ru_nvcsw; usage().ru_nvcsw == before;)
		usleep(2000);
	return unused;
}

static void give_way(void)
{
	for (long before = usage().ru_nivcsw; usage().ru_nivcsw == before;)
		sched_yield();
}

static void compete(void)
{
	pid_t rival = fork();

	if (!rival)
		for (;;)
			sched_yield();
	give_way();
	kill(rival, SIGKILL);
	wait(NULL);
}

static void spread(char *self)
{
	pthread_t thread;

	pthread_create(&thread, NULL, nap, NULL);
	pthread_join(thread, NULL);
	if (!fork()) {
		nap(NULL);
		execl(self, self, "nap", NULL);
	}
	wait(NULL);
}

static bool exchange(int there, int back)
{
	char ball = 0;

	return write(there, &ball, 1) > 0 && read(back, &ball, 1) > 0;
}

static void rally(int count)
{
	int there[2], back[2];
	char ball = 0;

	if (pipe(there) || pipe(back))
		return;
	if (!fork()) {
		while (count-- && read(there[0], &ball, 1) > 0 && write(back[1], &ball, 1) > 0)
			continue;
		_exit(0);
	}
	while (count-- && exchange(there[1], back[0]))
		continue;
	wait(NULL);
}

static void flood(void)
{
	nap(NULL);
	kill(getppid(), SIGSTOP);
	rally(20000);
	kill(getppid(), SIGCONT);
}

/* As a container's policy does. */
static void run_without_perf(char **command)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
	execv(command[0], command);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "nap"))
		nap(NULL);
	else if (!strcmp(argv[1], "compete"))
		compete();
	else if (!strcmp(argv[1], "spread"))
		spread(argv[0]);
	else if (!strcmp(argv[1], "rally"))
		rally(5000);
	else if (!strcmp(argv[1], "flood"))
		flood();
	else
		run_without_perf(argv + 2);
	return 0;
}
