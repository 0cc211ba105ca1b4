/* A library calls back into the program, which calls the library again. */
#include "callee.h"

APART static int callback(int value)
{
	return once(value) + 1;
}

int main(void)
{
	int first = apply(callback, 0);

	return first + relay("four") != 9;
}
