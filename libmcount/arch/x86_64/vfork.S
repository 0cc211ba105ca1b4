/*
 * vfork, with the thread's stream set aside while the child runs. The child overwrites the stack,
 * so the return address and the signal mask wait in registers.
 */
#include "asm.h"

#include <sys/syscall.h>

BEGIN vfork
	SAVE rax
	call vfork_prepare
	mov %rax, %rsi
	RESTORE rax, rdx
	.cfi_register %rip, %rdx
	mov $SYS_vfork, %eax
	syscall
	SAVE rdx
	.cfi_restore %rip
	mov %rax, %rdi
	SAVE rax
	call vfork_finish
	RESTORE rdx
	test %eax, %eax
	jz 1f
	ret
	/*
	 * Parent and child share a shadow stack, whose entry the parent will need. So the child
	 * jumps.
	 */
1:	RESTORE rdx
	.cfi_register %rip, %rdx
	jmp *%rdx
END vfork
