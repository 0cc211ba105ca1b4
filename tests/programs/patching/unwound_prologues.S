/* Functions for unwinding.cpp whose call or fault is among the instructions that a patch moves. */
#include "prologue.inc"

.macro CALLER name, instruction:vararg
	.globl \name
FUNCTION \name
	SAVE %rbx
	xor %ebx, %ebx
	\instruction
	RESTORE %rbx
	ret
END \name
.endm
CALLER direct_call, call act
CALLER register_call, call *%rdi
CALLER memory_call, call *action(%rip)

	.globl first_load
FUNCTION first_load
	mov (%rsi), %eax
	add $1, %rax
	ret
END first_load

/* The unwinder must find both the frame and the caller's %rbx. */
	.globl later_load
FUNCTION later_load
	SAVE %rbx
	xor %ebx, %ebx
	SAVE %rbp
	mov (%rsi), %eax
	RESTORE %rbp
	RESTORE %rbx
	ret
END later_load

	.globl branch
FUNCTION branch
	SAVE %rbx
	test %esi, %esi
	jnz 1f
	nop
1:	RESTORE %rbx
	ret
END branch

/* The rules change after the last moved instruction, too. */
	.globl large_frame
FUNCTION large_frame
	GROW 264
	GROW -264
	ret
END large_frame
