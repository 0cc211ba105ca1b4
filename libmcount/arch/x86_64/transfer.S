/* See ftr_finish_transfer in <ftr/attach.h>. */
#include "asm.h"

#define RED_ZONE 128
#define FRAME_SIZE (8 * 8 + RED_ZONE)

BEGIN ftr_finish_transfer
	.cfi_def_cfa_offset FRAME_SIZE
	.cfi_offset %rip, -RED_ZONE - 8
	syscall
	pop %rcx
	.cfi_adjust_cfa_offset -8
	/* An error after some progress is not reported, as in the kernel's own loops. */
	add %rcx, %rax
	cmp %rcx, %rax
	cmovl %rcx, %rax
	RESTORE rdi, rsi, rdx, r10, r8, r9
	ret $RED_ZONE
	.org ftr_finish_transfer + 32, 0xcc
END ftr_finish_transfer
