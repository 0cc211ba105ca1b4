/*
 * Macros for the assembly that prologue_driver.c runs. It calls each function that CHECK names
 * with 0 and then 1 in %rdi, and with the address of add_ten in %rsi.
 */

/* A function with no padding before it and no unwind rules. */
.macro BARE name
	.type \name, @function
\name:
.endm

.macro FUNCTION name
	.p2align 4
	BARE \name
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

/* The verdict is "patched", a reason for skipping, or "either" where both are safe. */
.macro CHECK name, verdict, for_zero, for_one
	.pushsection .rodata
.Llabel\@: .asciz "\name \verdict"
	.section checks, "aw"
	.p2align 3
	.quad .Llabel\@, \name, \for_zero, \for_one
	.popsection
.endm

.macro CASE name, verdict, for_zero, for_one
	CHECK \name, \verdict, \for_zero, \for_one
	FUNCTION \name
.endm

.macro SAVE register
	push \register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
.endm

.macro RESTORE register
	pop \register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
.endm

.macro GROW bytes
	sub $\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

.macro RETURN value
	mov $\value, %eax
	ret
.endm

	.section .note.GNU-stack, "", @progbits
	.text
