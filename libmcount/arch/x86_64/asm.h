/* Macros for this CPU's assembly files. */
#pragma once

#include "system/asm_common.h"

/* clang-format off */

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
