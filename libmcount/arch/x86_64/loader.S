/* The wrappers of the loader's functions; see wrap/loader.h. */
#include "asm.h"

.macro FORWARD name
BEGIN \name
	SAVE rdi, rsi, rdx
	lea 24(%rsp), %rcx
	call forward_\name
	mov %rdx, %r11
	RESTORE rdx, rsi, rdi
	test %r11, %r11
	jz 1f
	lea after_proxy_return(%rip), %r10
	SAVE r10, r11
	jmp *%rax
1:	.cfi_adjust_cfa_offset -16
	jmp *%rax
END \name
.endm

FORWARD dlopen
FORWARD dlmopen
FORWARD dlsym
FORWARD dlvsym

/* Unwinders look up the byte before a return address. */
	.globl after_proxy_return
	.hidden after_proxy_return
	.cfi_startproc
	nop
after_proxy_return:
	ret
	.cfi_endproc
