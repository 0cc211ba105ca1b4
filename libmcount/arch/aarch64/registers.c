/* Reading a hooked function's registers. The runtime leaves the vector ones as they were. */
#include <ftr/capture.h>

#include "arch.h"

#define FRAME_POINTER 29
#define STACK_POINTER 31

#define VECTOR_CASE(source, lane)                                                        \
	case source:                                                                     \
		__asm__ volatile(".arch_extension simd\n\tumov %0, " lane : "=r"(half)); \
		return half
#define VECTOR_CASES(n)                                       \
	VECTOR_CASE(FTR_SOURCE_VECTOR + (n), "v" #n ".d[0]"); \
	VECTOR_CASE(FTR_SOURCE_VECTOR_HIGH + (n), "v" #n ".d[1]")

uint64_t arch_read_register(const struct hook_registers *registers, unsigned source)
{
	const uintptr_t *saved = arch_saved_register(registers, source);
	uint64_t half;

	if (saved)
		return *saved;
	switch (source) {
	case FRAME_POINTER:
		return registers->fp;
	case STACK_POINTER:
		return (uintptr_t)(registers + 1);
		VECTOR_CASES(0);
		VECTOR_CASES(1);
		VECTOR_CASES(2);
		VECTOR_CASES(3);
		VECTOR_CASES(4);
		VECTOR_CASES(5);
		VECTOR_CASES(6);
		VECTOR_CASES(7);
		VECTOR_CASES(8);
		VECTOR_CASES(9);
		VECTOR_CASES(10);
		VECTOR_CASES(11);
		VECTOR_CASES(12);
		VECTOR_CASES(13);
		VECTOR_CASES(14);
		VECTOR_CASES(15);
	default:
		return 0;
	}
}

/* No plan asks for an x87 register on Arm64. */
void arch_read_x87(uint64_t words[2])
{
}
