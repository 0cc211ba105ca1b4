/* Keeping the program's vector registers across a call into libc. */
#include <cpuid.h>

#include "arch.h"

/* SSE, AVX and AVX-512: 2,688 bytes in the standard layout. */
#define VECTOR_COMPONENTS 0xe6

static bool has_xsave(void)
{
	/* A virtual machine traps cpuid, so ask once. */
	static int answer;

	if (!answer) {
		unsigned a, b, c, d;

		__cpuid(1, a, b, c, d);
		answer = c & bit_OSXSAVE ? 1 : -1;
	}
	return answer > 0;
}

void arch_call_saving_vectors(void (*function)(void *), void *argument, void *scratch)
{
	if (has_xsave()) {
		__asm__ volatile("xsave64 (%0)" ::"r"(scratch), "a"(VECTOR_COMPONENTS), "d"(0)
				 : "memory");
		function(argument);
		__asm__ volatile("xrstor64 (%0)" ::"r"(scratch), "a"(VECTOR_COMPONENTS), "d"(0)
				 : "memory");
	} else {
		__asm__ volatile("fxsave64 (%0)" ::"r"(scratch) : "memory");
		function(argument);
		__asm__ volatile("fxrstor64 (%0)" ::"r"(scratch) : "memory");
	}
}
