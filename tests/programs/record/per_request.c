/* per_request threads|forks N: a thread or a child for each request. "serve" runs until EOF. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void parse(void)
{
}

static void *handle(void *unused)
{
	parse();
	parse();
	return unused;
}

static void serve(void)
{
	char byte;

	handle(NULL);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		handle(NULL);
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		serve();
		return 0;
	}
	for (long left = strtol(argv[2], NULL, 10); left; left--) {
		pthread_t thread;

		if (!strcmp(argv[1], "threads")) {
			if (pthread_create(&thread, NULL, handle, NULL) ||
			    pthread_join(thread, NULL))
				return 1;
		} else if (fork()) {
			wait(NULL);
		} else {
			handle(NULL);
			exit(0);
		}
	}
	return 0;
}
