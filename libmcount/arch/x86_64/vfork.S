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
	jmp vfork_finish
END vfork
