/*
 * Empty functions, one for each kind of hook, that reach it as a compiler, a patch or a PLT would.
 * Calling them measures what tracing a call costs.
 */
#include <ftr/x86_64_hook.h>

#include "asm.h"

.macro PLT_ENTRY name, hook
	.p2align 4
\name:
	jmp *\name\()_slot(%rip)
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
.endm

.macro CYG_PROBE name
PROBE \name
	SAVE rbx
	lea \name(%rip), %rbx
	mov 8(%rsp), %rsi
	mov %rbx, %rdi
	call plt_enter
\name\()_hook:
	mov 8(%rsp), %rsi
	mov %rbx, %rdi
	call plt_exit
	.globl \name\()_exit
	.hidden \name\()_exit
\name\()_exit:
	RESTORE rbx
	ret
END \name
.endm

CYG_PROBE probe_cyg
CYG_PROBE probe_untimed

PROBE probe_mcount
	SAVE rbp
	mov %rsp, %rbp
	call *plt_mcount_slot(%rip)
probe_mcount_hook:
	RESTORE rbp
	ret
END probe_mcount

PROBE probe_fentry
	call *plt_fentry_slot(%rip)
probe_fentry_hook:
	ret
END probe_fentry

PROBE probe_patch
	jmp 2f
1:	ret
	.p2align 6
2:	call *plt_planned_slot(%rip)
probe_patch_hook:
	.byte FTR_AFTER_HOOK
	jmp 1b
END probe_patch

/* The PLT entry is there untraced too, so the probe begins at the thunk. */
PROBE probe_library
	call planned_hook
probe_library_hook:
	.byte FTR_AFTER_HOOK
	jmp *plt_empty_slot(%rip)
empty:
	ret
END probe_library

PROBE probe_counted
	call *plt_planned_slot(%rip)
probe_counted_hook:
	ret
END probe_counted

/* As x86_64_trampoline.c writes it, with a count cell that holds 0. */
	.hidden probe_counted_patch
BEGIN probe_counted_patch
	jmp 2f
1:	ret
	.p2align 6
2:	SAVE rax
	mov toggle_page + SHARED_TOGGLES(%rip), %eax
	test $1, %al
	jnz 3f
	mov own_thread@gottpoff(%rip), %rax
	mov %fs:THREAD_COUNTS(%rax), %rax
	mov (%rax), %rax
	test %rax, %rax
	jz 3f
	cmpl $0, (%rax)
	jle 3f
	decq (%rax)
3:	RESTORE rax
	jmp 1b
END probe_counted_patch

	.cfi_startproc
PLT_ENTRY plt_enter, own_enter_hook
PLT_ENTRY plt_exit, own_exit_hook
PLT_ENTRY plt_mcount, own_mcount
PLT_ENTRY plt_fentry, own_fentry
PLT_ENTRY plt_planned, planned_hook
PLT_ENTRY plt_empty, empty
	.cfi_endproc

/* void arch_run_probe(void (*probe)(void), unsigned calls, void *stack_end) */
	.globl probe_caller
	.hidden arch_run_probe, probe_caller
BEGIN arch_run_probe
	SAVE rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdx, %rsp
	push %rbx
	push %r12
	mov %rdi, %rbx
	mov %esi, %r12d
1:	call *%rbx
probe_caller:
	dec %r12d
	jnz 1b
	pop %r12
	pop %rbx
	leave
	.cfi_def_cfa %rsp, 8
	ret
END arch_run_probe
