/* Notes its first argument in the file "log", and calls step as often as the second says. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void step(void)
{
}

int main(int argc, char **argv)
{
	FILE *log = fopen("log", "a");
	long steps = strtol(argv[2], NULL, 10);

	if (!log)
		return 1;
	fprintf(log, "%s\n", argv[1]);
	fclose(log);
	puts("to stdout");
	fputs("to stderr\n", stderr);
	for (long i = 0; i < steps; i++)
		step();
	if (!steps)
		pause();
	return steps < 0 ? 7 : 0;
}
