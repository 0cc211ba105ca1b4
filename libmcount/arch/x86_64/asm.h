/* Macros for the assembly files. */
/* clang-format off */
#pragma once

.macro BEGIN name
	.globl \name
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro SAVE registers:vararg
	.irp register, \registers
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro RESTORE registers:vararg
	.irp register, \registers
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm

	.section .note.GNU-stack, "", @progbits
	.text
