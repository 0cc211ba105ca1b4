/* A few long calls and many tiny ones. Counts its runs in a file, and copies a line of input. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int sum;

static void tiny(int i)
{
	sum += i;
}

static void rest(void)
{
	usleep(10000);
}

static void phase(void)
{
	for (int i = 0; i < 500000; i++)
		tiny(i & 1);
	rest();
}

int main(int argc, char **argv)
{
	FILE *runs = fopen("runs", "a");
	char line[64];

	fputs("run\n", runs);
	fclose(runs);
	if (fgets(line, sizeof(line), stdin))
		fputs(line, stdout);
	phase();
	return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
