/* Prints the variable that ftr takes out of its own environment. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	return puts(getenv("DEBUGINFOD_URLS") ?: "") < 0;
}
