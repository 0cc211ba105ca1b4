/* Does what each line of its input asks for, and answers with a line. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline, optnone))
#else
#define KEPT __attribute__((noipa))
#endif

int leaf(int number);
int handle_request(const char *name, int leaves);

KEPT int leaf(int number)
{
	volatile int twice = 2 * number;

	return twice;
}

KEPT int handle_request(const char *name, int leaves)
{
	int sum = 0;

	for (int i = 0; i < leaves; i++)
		sum += leaf(1);
	if (!strcmp(name, "slow"))
		usleep(50000);
	return sum / 2;
}

static void *in_thread(void *leaves)
{
	return (void *)(long)handle_request("thread", (int)(long)leaves);
}

static int await(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int start(const char *how, char *program, int leaves)
{
	char count[16], *arguments[] = { program, count, NULL };
	pid_t child = 0;

	snprintf(count, sizeof(count), "%d", leaves);
	if (!strcmp(how, "spawn"))
		posix_spawn(&child, program, NULL, NULL, arguments, environ);
	/* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): it is the point */
	else if (!strcmp(how, "vfork") ? !(child = vfork()) : !(child = fork()))
		_exit(!strcmp(how, "fork") ? handle_request("child", leaves) :
					     execv(program, arguments));
	/* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
	return await(child);
}

/* The child works whenever its pipe has a byte, and ends with its parent. */
static int with_worker(int leaves)
{
	static int requests[2], answers[2];
	pid_t child;
	char byte = (char)leaves;

	if (requests[1])
		return write(requests[1], &byte, 1) + read(answers[0], &byte, 1) == 2 ? byte : -1;
	if (pipe(requests) || pipe(answers) || (child = fork()) < 0)
		return -1;
	if (child)
		return child;
	close(requests[1]);
	while (read(requests[0], &byte, 1) == 1 &&
	       write(answers[1], &(char){ (char)handle_request("worker", byte) }, 1) == 1)
		continue;
	_exit(0);
}

static int with_plugin(int leaves)
{
	void *library = dlopen("./libplugin.so", RTLD_NOW);
	const int result =
		((int (*)(const char *, int))dlsym(library, "handle_request"))("", leaves);

	dlclose(library);
	return result;
}

KEPT static int obey(const char *verb, int number, char *program)
{
	pthread_t thread;
	void *result = NULL;

	if (!strcmp(verb, "work") || !strcmp(verb, "slow"))
		return handle_request(verb, number);
	if (!strcmp(verb, "worker"))
		return with_worker(number);
	if (!strcmp(verb, "plugin"))
		return with_plugin(number);
	if (!strcmp(verb, "exit"))
		exit(number);
	if (strcmp(verb, "thread") != 0)
		return start(verb, program, number);
	pthread_create(&thread, NULL, in_thread, (void *)(long)number);
	pthread_join(thread, &result);
	return (int)(long)result;
}

KEPT static int serve(char *program)
{
	for (char line[64], *rest;
	     fgets(line, sizeof(line), stdin) && (rest = strchr(line, ' '));) {
		*rest = '\0';
		printf("%d\n", obey(line, (int)strtol(rest + 1, NULL, 10), program));
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return handle_request("program", (int)strtol(argv[1], NULL, 10));
	setlinebuf(stdout);
	puts("ready");
	errno = serve(argv[0]);
	puts("ok");
	return errno;
}
