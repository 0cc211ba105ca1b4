/* Keeping the program's vector registers. The runtime itself never touches them. */
#include "asm.h"
#include "system/layout.h"

	.arch_extension sve

#define SVCR s3_3_c4_c2_2
#define SMSTOP_SM .inst 0xd503427f
#define SMSTART_SM .inst 0xd503437f

.macro EACH_VECTOR operation
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\operation q\n, [x2, #16 * \n]
	.endr
.endm

/* void arch_call_saving_vectors(void (*function)(void *), void *argument, void *scratch) */
	.hidden arch_call_saving_vectors
BEGIN arch_call_saving_vectors
	BTI_C
	PUSH_FRAME 32
	mrs x3, fpsr
	stp x2, x3, [sp, #16]
	EACH_VECTOR str
	mov x3, x0
	mov x0, x1
	blr x3
	ldp x2, x3, [sp, #16]
	EACH_VECTOR ldr
	msr fpsr, x3
	POP_FRAME 32
	ret
END arch_call_saving_vectors

/* Sixteen predicates take the room of two vectors. */
.macro EACH_SCALABLE operation
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	\operation p\n, [sp, #\n, mul vl]
	.endr
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\operation z\n, [sp, #2 + \n, mul vl]
	.endr
.endm

/*
 * Calls x1 with x0. A system call clears the predicates and all but 128 bits of each vector, and ends
 * streaming mode, yet a function may pass arguments and results in them.
 */
	.hidden call_saving_scalable_vectors
BEGIN call_saving_scalable_vectors
	adrp x2, arch_vector_features
	ldr w2, [x2, #:lo12:arch_vector_features]
	mov x3, #0
	tbz w2, #HAS_SME_BIT, 1f
	mrs x3, SVCR
	tbnz x3, #0, 2f
1:	tbnz w2, #HAS_SVE_BIT, 2f
	mov x16, x1
	br x16
2:	PUSH_FRAME 32
	.cfi_def_cfa_register x29
	mrs x4, fpsr
	stp x3, x4, [x29, #16]
	addvl sp, sp, #-17
	addvl sp, sp, #-17
	EACH_SCALABLE str
	tbz x3, #0, 3f
	SMSTOP_SM
3:	blr x1
	ldp x3, x4, [x29, #16]
	tbz x3, #0, 4f
	SMSTART_SM
4:	EACH_SCALABLE ldr
	msr fpsr, x4
	mov sp, x29
	POP_FRAME 32
	ret
END call_saving_scalable_vectors
