/*
 * vfork, with the thread's stream set aside while the child runs. The child overwrites the stack,
 * so the return address and the signal mask wait in registers.
 */
#include "asm.h"

#include <sys/syscall.h>

#define VFORK_FLAGS 0x4111 /* CLONE_VM | CLONE_VFORK | SIGCHLD */

BEGIN vfork
	BTI_C
	PUSH_FRAME 16
	bl vfork_prepare
	POP_FRAME 16
	mov x9, x0
	mov x0, #VFORK_FLAGS
	mov x1, sp
	mov x8, #SYS_clone
	svc #0
	mov x1, x9
	PUSH_FRAME 16
	bl vfork_finish
	POP_FRAME 16
	mov x16, #1
	CHKFEAT_X16
	cbnz x16, 1f
	/*
	 * Parent and child share a guarded control stack, whose entry the parent will need. So the
	 * child jumps.
	 */
	cbnz w0, 1f
	br x30
1:	ret
END vfork
