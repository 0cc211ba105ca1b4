/* Calls two weak functions if they exist. One does. */
#include <stdio.h>

#include "callee.h"

#pragma weak optional
int absent(int value) __attribute__((weak));

int main(void)
{
	printf("%d %d\n", optional ? optional(0) : -1, absent ? absent(0) : -1);
	return 0;
}
