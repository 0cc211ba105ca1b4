/* Macros for this CPU's assembly files. */
#pragma once

#include "system/asm_common.h"

/* clang-format off */

/* These are hints, which a CPU without the feature passes over. Older assemblers lack the names. */
#define BTI_C hint #34
#define PACIA1716 hint #8
#define PACIB1716 hint #10
#define CHKFEAT_X16 hint #40 /* clears bit 0 if the guarded control stack is on */

.macro PUSH_FRAME size
	stp x29, x30, [sp, #-\size]!
	.cfi_def_cfa_offset \size
	.cfi_offset x29, -\size
	.cfi_offset x30, 8 - \size
	mov x29, sp
.endm

.macro POP_FRAME size
	ldp x29, x30, [sp], #\size
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
.endm

.macro ADDRESS register, symbol
	adrp \register, \symbol
	add \register, \register, #:lo12:\symbol
.endm

	/* Without this note, a program that links libmcount.a would lose its BTI protection. */
	.section .note.gnu.property, "a"
	.p2align 3
	.word 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.word 0xc0000000, 4, 1, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI */

	.text
