/*
 * Reading a hooked function's registers. The runtime never touches the vector ones, so they are
 * live.
 */
#include <ftr/capture.h>

#include "arch.h"

#define X87_TOP 0x3800

#define VECTOR_CASES(n)                                                  \
	case FTR_SOURCE_VECTOR + (n):                                    \
		__asm__ volatile("movlps %%xmm" #n ", %0" : "=m"(half)); \
		return half;                                             \
	case FTR_SOURCE_VECTOR_HIGH + (n):                               \
		__asm__ volatile("movhps %%xmm" #n ", %0" : "=m"(half)); \
		return half

uint64_t arch_read_register(const struct hook_registers *registers, unsigned source)
{
	const uintptr_t *saved = arch_saved_register(registers, source);
	uint64_t half;

	if (saved)
		return *saved;
	switch (source) {
		VECTOR_CASES(0);
		VECTOR_CASES(1);
		VECTOR_CASES(2);
		VECTOR_CASES(3);
		VECTOR_CASES(4);
		VECTOR_CASES(5);
		VECTOR_CASES(6);
		VECTOR_CASES(7);
	default:
		return 0;
	}
}

void arch_read_x87(uint64_t words[2])
{
	uint16_t status;

	/* Reading an empty stack would raise an exception flag. */
	__asm__ volatile("fnstsw %0" : "=m"(status));
	if (status & X87_TOP)
		__asm__ volatile("fld %%st(0); fstpt %0" : "+m"(*(uint64_t(*)[2])words));
}
