/* Prints all that a program inherits, so that a traced run can be compared with a plain one. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void print_signals(void)
{
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL)
			printf("%s %d\n", action.sa_handler == SIG_IGN ? "ignored" : "caught",
			       number);
		if (sigismember(&blocked, number) == 1)
			printf("blocked %d\n", number);
	}
}

int main(int argc, char **argv, char **environment)
{
	struct itimerval timer;
	struct rlimit files;

	for (int i = 0; i < argc; i++)
		printf("argument %s\n", argv[i]);
	for (char **entry = environment; *entry; entry++)
		printf("variable %s\n", *entry);
	for (int fd = 0; fd < 256; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("descriptor %d\n", fd);
	print_signals();
	getitimer(ITIMER_PROF, &timer);
	getrlimit(RLIMIT_NOFILE, &files);
	printf("timer %ld\nfiles %lu\numask %o\n", timer.it_interval.tv_usec, files.rlim_cur,
	       umask(0));
	return 0;
}
