/* starter HOW PROGRAM [UID]: runs "PROGRAM 5" in one of the many ways there are, and waits. */
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void in_child(void)
{
}

static void replace(const char *how, char *program)
{
	char *argv[] = { program, "5", NULL }, *nothing[] = { NULL };

	in_child();
	if (!strcmp(how, "execl"))
		execl(program, program, "5", NULL);
	else if (!strcmp(how, "execle"))
		execle(program, program, "5", NULL, nothing);
	else if (!strcmp(how, "execlp"))
		execlp(program, program, "5", NULL);
	else if (!strcmp(how, "execvp"))
		execvp(program, argv);
	else if (!strcmp(how, "fexecve"))
		fexecve(open(program, O_RDONLY), argv, nothing);
	else if (!strcmp(how, "execveat"))
		execveat(AT_FDCWD, program, argv, nothing, 0);
	else if (!strcmp(how, "syscall"))
		syscall(SYS_execve, program, argv, nothing);
	else if (!strcmp(how, "clearenv") && !clearenv())
		execv(program, argv);
	else
		execve(program, argv, nothing);
	_exit(1);
}

/* NOLINTBEGIN(cert-env33-c,clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): they are the point */
static int start(const char *how, char *program)
{
	char command[256], *argv[] = { program, "5", NULL };
	int status = -1;

	snprintf(command, sizeof(command), "'%s' 5", program);
	if (!strcmp(how, "system"))
		return system(command);
	if (!strcmp(how, "popen"))
		return pclose(popen(command, "r"));
	if (!strcmp(how, "posix_spawn")) {
		posix_spawn(NULL, program, NULL, NULL, argv, environ);
	} else if (!strcmp(how, "posix_spawnp")) {
		posix_spawnp(NULL, program, NULL, NULL, argv, environ);
#if __GLIBC_PREREQ(2, 39)
	} else if (!strcmp(how, "pidfd_spawn")) {
		pidfd_spawn(&status, program, NULL, NULL, argv, environ);
	} else if (!strcmp(how, "pidfd_spawnp")) {
		pidfd_spawnp(&status, program, NULL, NULL, argv, environ);
#endif
	} else if (!strcmp(how, "vfork")) {
		if (!vfork())
			replace(how, program);
	} else if (!(strcmp(how, "_Fork") != 0 ? fork() : _Fork())) {
		replace(how, program);
	}
	wait(&status);
	return status;
}
/* NOLINTEND(cert-env33-c,clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */

static void afterwards(void)
{
}

int main(int argc, char **argv)
{
	if (argc > 3 && setuid((uid_t)strtol(argv[3], NULL, 10)))
		return 2;

	bool failed = start(argv[1], argv[2]) != 0;

	/* Enough to need new chunks. */
	for (int i = 0; i < 10000; i++)
		afterwards();
	return failed;
}
