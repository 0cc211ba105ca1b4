/* C frames for a Rust panic to unwind through. */
#include "../../cases/case.h"

void c_outer(void (*callback)(int), int n);

FN static void c_inner(void (*callback)(int), int n)
{
	callback(n);
	KEEP();
}

FN void c_outer(void (*callback)(int), int n)
{
	c_inner(callback, n);
	KEEP();
}
