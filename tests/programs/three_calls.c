/* Calls main, outer and inner once each. Exits with the status that its first argument gives. */
#include <stdlib.h>

static int inner(const char *text)
{
	return text ? (int)strtol(text, NULL, 10) : 0;
}

static int outer(const char *text)
{
	return inner(text);
}

int main(int argc, char **argv)
{
	return outer(argv[1]);
}
