/*
 * The loader identifies its caller by return address, for $ORIGIN and RTLD_NEXT. After a tail call
 * from a traced function that is a stub, so put the real address back and jump on. The recorder
 * infers the function's return.
 */
#include "asm.h"

.macro FORWARD name
BEGIN \name
	SAVE rdi, rsi, rdx
	lea 24(%rsp), %rcx
	call forward_\name
	RESTORE rdx, rsi, rdi
	jmp *%rax
END \name
.endm

FORWARD dlopen
FORWARD dlmopen
FORWARD dlsym
