/* The wrappers of the loader's functions; see wrap/loader.h. On Arm64 there is no proxy return. */
#include "asm.h"

.macro FORWARD name
BEGIN \name
	BTI_C
	PUSH_FRAME 48
	stp x0, x1, [sp, #16]
	str x2, [sp, #32]
	add x3, sp, #8
	bl forward_\name
	mov x16, x0
	ldp x0, x1, [sp, #16]
	ldr x2, [sp, #32]
	POP_FRAME 48
	br x16
END \name
.endm

FORWARD dlopen
FORWARD dlmopen
FORWARD dlsym
FORWARD dlvsym
