/*
 * Empty functions, one for each kind of hook, that reach it as a compiler, a patch or a PLT would.
 * Calling them measures what tracing a call costs.
 */
#include "asm.h"

.macro PLT_ENTRY name, hook
	.p2align 4
\name:
	adrp x16, \name\()_slot
	ldr x17, [x16, #:lo12:\name\()_slot]
	add x16, x16, #:lo12:\name\()_slot
	br x17
	.pushsection .data.rel.ro, "aw"
	.p2align 3
\name\()_slot:
	.quad \hook
	.popsection
.endm

.macro PROBE name
	.globl \name\()_hook
	.hidden \name, \name\()_hook
BEGIN \name
	BTI_C
.endm

.macro CYG_PROBE name
PROBE \name
	PUSH_FRAME 16
	adr x0, \name
	mov x1, x30
	bl plt_enter
\name\()_hook:
	adr x0, \name
	ldr x1, [sp, #8]
	bl plt_exit
	.globl \name\()_exit
	.hidden \name\()_exit
\name\()_exit:
	POP_FRAME 16
	ret
END \name
.endm

CYG_PROBE probe_cyg
CYG_PROBE probe_untimed

PROBE probe_mcount
	PUSH_FRAME 16
	bl plt_mcount
probe_mcount_hook:
	POP_FRAME 16
	ret
END probe_mcount

PROBE probe_patch
	b 2f
1:	ret
	.p2align 6
	b probe_patch
	udf #0
2:	mov x17, x30
	ADDRESS x16, planned_hook
	blr x16
probe_patch_hook:
	b 1b
END probe_patch

/* The PLT entry is there untraced too, so the probe begins at the thunk. */
PROBE probe_library
	mov x17, x30
	bl planned_hook
probe_library_hook:
	ADDRESS x17, empty
	br x17
empty:
	BTI_C
	ret
END probe_library

PROBE probe_counted
	mov x17, x30
	bl planned_hook
probe_counted_hook:
	ret
END probe_counted

	.cfi_startproc
PLT_ENTRY plt_enter, own_enter_hook
PLT_ENTRY plt_exit, own_exit_hook
PLT_ENTRY plt_mcount, own_mcount
	.cfi_endproc

/* void arch_run_probe(void (*probe)(void), unsigned calls, void *stack_end) */
	.globl probe_caller
	.hidden arch_run_probe, probe_caller
BEGIN arch_run_probe
	PUSH_FRAME 32
	.cfi_def_cfa_register x29
	stp x19, x20, [sp, #16]
	.cfi_offset x19, -16
	.cfi_offset x20, -8
	mov sp, x2
	mov x19, x0
	mov w20, w1
1:	blr x19
probe_caller:
	subs w20, w20, #1
	b.ne 1b
	mov sp, x29
	ldp x19, x20, [sp, #16]
	.cfi_restore x19
	.cfi_restore x20
	POP_FRAME 32
	ret
END arch_run_probe
