/* What this CPU and its kernel have turned on. */
#include <sys/auxv.h>

#include "arch.h"

#define HWCAP2_HAS_SME (1UL << 23)
#define ADDRESS_MASK ((1ULL << ADDRESS_BITS) - 1)

/* This is the name that libgcc uses, which a program does not replace with traced code. */
unsigned long __getauxval(unsigned long type);

uint32_t arch_vector_features;
static size_t page_size;

void arch_init(void)
{
	page_size = __getauxval(AT_PAGESZ);
	arch_vector_features = !!(__getauxval(AT_HWCAP) & HWCAP_SVE) << HAS_SVE_BIT |
			       !!(__getauxval(AT_HWCAP2) & HWCAP2_HAS_SME) << HAS_SME_BIT;
}

size_t arch_page_size(void)
{
	return page_size;
}

bool arch_has_shadow_stack(void)
{
	register uint64_t x16 __asm__("x16") = 1;

	/* Clears the bit if the guarded control stack is on, and is a no-op on older CPUs. */
	__asm__ volatile("hint #40 /* chkfeat x16 */" : "+r"(x16));
	return !x16;
}

/* The stubs' unwind rules strip a signature with a fixed mask, and any callee may add one. */
bool arch_allows_stubs(void)
{
	const uintptr_t widest = ADDRESS_MASK;

	return !arch_has_shadow_stack() && arch_read_return(&widest) == widest;
}
