/* Obeys the lines on stdin, each a word and a number, and answers each on stdout. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void leaf(void)
{
}

static void work(int count)
{
	while (count--)
		leaf();
}

static void on_signal(int number)
{
	char line[] = { (char)('0' + number / 10), (char)('0' + number % 10), '\n' };

	if (write(STDOUT_FILENO, line, sizeof(line)) < 0)
		_exit(1);
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

static void die(int number)
{
	raise(number);
}

static void die_in_child(int number)
{
	if (!fork())
		die(number);
	wait(NULL);
}

/* The child takes over stdin. */
static void become_daemon(void)
{
	if (fork())
		exit(0);
	setsid();
}

static void obey(const char *word, int number)
{
	if (!strcmp(word, "work"))
		work(number);
	else if (!strcmp(word, "catch"))
		catch_signal(number);
	else if (!strcmp(word, "die"))
		die(number);
	else if (!strcmp(word, "die-in-child"))
		die_in_child(number);
	else if (!strcmp(word, "signal-parent"))
		kill(getppid(), number);
	else if (!strcmp(word, "signal-group"))
		kill(0, number);
	else if (!strcmp(word, "own-group"))
		setpgid(0, 0);
	else if (!strcmp(word, "daemon"))
		become_daemon();
}

int main(void)
{
	char word[32], number[32];

	while (scanf("%31s %31s", word, number) == 2) {
		obey(word, (int)strtol(number, NULL, 10));
		printf("done %d\n", getpid());
		fflush(stdout);
	}
	puts("end");
	return 0;
}
