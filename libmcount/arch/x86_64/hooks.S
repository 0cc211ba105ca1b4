/*
 * The hooks' fast paths: find the site, take a slot, fill it. Whatever else is needed is left to
 * hooks.c, which starts over. The __cyg hooks are ordinary functions; the others preserve every
 * register but the flags. Another thread may change a site's tag at any time, so a hook reads
 * it once.
 */
#include <ftr/x86_64_hook.h>

#include "asm.h"
#include "system/layout.h"

/*
 * The first site in a hook's bucket, given a spread in %eax; hash_site in site.c is the same hash.
 * Leaves the sites' base in \base and an offset in %rax.
 */
.macro FIRST_SITE hook, base
	add \hook, %rax
	shr $HOOK_SPACING_BITS, %eax
	and $((1 << BUCKET_BITS) - 1), %eax
	lea local_sites(%rip), \base
	mov STUBS_SIZE(\base, %rax, 4), %eax
.endm

.macro SPREAD_BY_CALLER caller
	imul $SITE_HASH_FACTOR, \caller, %eax
	shr $(32 - BUCKET_BITS - HOOK_SPACING_BITS), %eax
.endm

.macro NEXT_SITE base, again
	mov SITE_NEXT(\base, %rax), %eax
	test %eax, %eax
	jnz \again
.endm

/*
 * The count of toggles is odd while tracing is off. No jump is taken then, since a jump would be a
 * measurable part of the cost. The test clears the carry flag.
 */
.macro RETURN_IF_OFF
	testb $1, toggle_page + SHARED_TOGGLES(%rip)
	jz 9f
	ret
9:
.endm

/*
 * Leaves a slot's address in %rcx. After a fork, the thread's fast_path_id differs from the
 * process's id.
 */
.macro TAKE_SLOT slow
	mov own_thread@gottpoff(%rip), %rdx
	mov process_page(%rip), %ecx
	cmp %fs:THREAD_FAST_PATH_ID(%rdx), %ecx
	jne \slow
	movabs $CURSOR_STEP, %rcx
	xadd %rcx, %fs:THREAD_CURSOR(%rdx)
	js \slow
	shl $(64 - CURSOR_COUNT_SHIFT), %rcx
	shr $(64 - CURSOR_COUNT_SHIFT), %rcx
.endm

/* The tag is in %edi and the stack address in %rsi. */
.macro FILL_SLOT
	shr $POSITION_SHIFT, %rsi
	mov %esi, EVENT_POSITION(%rcx)
	rdtsc
	mov %eax, EVENT_TIME(%rcx)
	mov %edx, EVENT_TIME + 4(%rcx)
	mov %edi, EVENT_TAG(%rcx)
.endm

/* Leaves the address of a counted site's struct ftr_count in %rcx. The tag is lost. */
.macro FIND_COUNT tag, slow
	mov own_thread@gottpoff(%rip), %rcx
	mov %fs:THREAD_COUNTS(%rcx), %rcx
	mov (%rcx), %rcx
	test %rcx, %rcx
	jz \slow
	and $TAG_COUNT_OFFSET, \tag
	add \tag, %rcx
.endm

.macro COUNT_CALL slow
	cmpl $0, (%rcx)
	jle \slow
	decq (%rcx)
.endm

/* Calls handler(struct hook_registers *) and returns from the hook. */
.macro SLOW_PATH handler
	SAVE rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r13
	push %\register
	.endr
	mov %rsp, %rdi
	and $-16, %rsp
	call \handler
	lea -72(%rbp), %rsp
	cmpb $0, has_sanitizer(%rip)
	je 8f
	lea -SCRUBBED_STACK(%rsp), %rdi
	mov $(SCRUBBED_STACK / 8), %ecx
	xor %eax, %eax
	rep stosq
8:	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	movq $0, -8(%rsp)
	.endr
	pop %rbp
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	clc
	ret
.endm

/*
 * Calls handler(struct hook_registers *, %rsi, %rdx), whose answer is left in the zero flag. Only rax
 * to r11 are valid in that structure, and the first five of them must have been saved.
 */
.macro TRY_CAPTURE handler
	SAVE r8, r9, r10, r11, rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rsp, %rdi
	and $-16, %rsp
	call \handler
	mov %rbp, %rsp
	.cfi_def_cfa_register %rsp
	RESTORE rbp, r11, r10, r9, r8
	.cfi_restore %rbp
	test %al, %al
.endm

/*
 * Compilers merge calls of the hook that differ in the function alone, so the function is a key
 * too. The hook's return address is in %r8, and the spread in %eax.
 */
.macro CYG_HOOK handler, caller
	FIRST_SITE %r8, %r9
1:	cmp SITE_HOOK(%r9, %rax), %r8
	jne 2f
	.ifnb \caller
	cmp SITE_CALLER(%r9, %rax), \caller
	jne 2f
	.endif
	cmp SITE_VALUE(%r9, %rax), %rdi
	jne 2f
	mov SITE_TAG(%r9, %rax), %r10d
	test %r10d, %r10d
	js 4f
	TAKE_SLOT 3f
	mov %r10d, %edi
	lea 8(%rsp), %rsi
	FILL_SLOT
	ret
4:	cmp $TAG_IGNORED, %r10d
	je 5f
	btr $TAG_UNTIMED_BIT, %r10d
	jnc 6f
	TAKE_SLOT 3f
	lea 8(%rsp), %rsi
	shr $POSITION_SHIFT, %rsi
	mov %esi, EVENT_POSITION(%rcx)
	btr $31, %r10d
	mov %r10d, EVENT_TAG(%rcx)
5:	ret
6:	bt $TAG_COUNTED_BIT, %r10d
	jnc 3f
	FIND_COUNT %r10, 3f
	.ifnb \caller
	COUNT_CALL 3f
	incq COUNT_OPEN(%rcx)
	.else
	cmpq $0, COUNT_OPEN(%rcx)
	je 3f
	decq COUNT_OPEN(%rcx)
	.endif
	ret
2:	NEXT_SITE %r9, 1b
3:	mov %r8, %rdx
	lea 8(%rsp), %rcx
	jmp \handler
.endm

BEGIN __cyg_profile_func_enter
	RETURN_IF_OFF
	mov (%rsp), %r8
	SPREAD_BY_CALLER %esi
	CYG_HOOK hook_enter, %rsi
END __cyg_profile_func_enter

BEGIN __cyg_profile_func_exit
	RETURN_IF_OFF
	mov (%rsp), %r8
	mov %edi, %eax
	and $FUNCTION_SPREAD_MASK, %eax
	CYG_HOOK hook_leave
END __cyg_profile_func_exit

/*
 * A site's value is what belongs in the return slot, which for a tail call is what is there. Only
 * our own callers can go on to a stub; see x86_64_hook.h.
 */
.macro ENTRY_HOOK name, slot, handler, may_call_stub
BEGIN \name
	RETURN_IF_OFF
	SAVE rax, rcx, rdx, rsi, rdi
	lea \slot, %rsi
	mov 40(%rsp), %rcx
	mov (%rsi), %rdx
	SPREAD_BY_CALLER %edx
	FIRST_SITE %rcx, %rdi
1:	cmp SITE_HOOK(%rdi, %rax), %rcx
	jne 2f
	cmp SITE_CALLER(%rdi, %rax), %rdx
	jne 2f
	add %rdi, %rax
	mov SITE_TAG(%rax), %edi
	test %edi, %edi
	js 4f
	TAKE_SLOT 3f
	mov SITE_VALUE(%rax), %rax
	.ifnb \may_call_stub
	cmp %rax, (%rsi)
	je 7f
	mov %rax, (%rsi)
	add $(STUB_CALLER - STUB_ENTRY), %rax
	mov %rax, 48 - FTR_HOOK_JUMP_CELL(%rsp)
	FILL_SLOT
	.cfi_remember_state
	RESTORE rdi, rsi, rdx, rcx, rax
	stc
	ret
	.cfi_restore_state
	.endif
7:	mov %rax, (%rsi)
	FILL_SLOT
5:	.cfi_remember_state
	RESTORE rdi, rsi, rdx, rcx, rax
	clc
	ret
	.cfi_restore_state
4:	cmp $TAG_IGNORED, %edi
	je 5b
	bt $TAG_COUNTED_BIT, %edi
	jnc 6f
	FIND_COUNT %rdi, 3f
	COUNT_CALL 3f
	jmp 5b
6:	mov %rax, %rdx
	TRY_CAPTURE capture_entry_fast
	jnz 5b
	jmp 3f
2:	NEXT_SITE %rdi, 1b
3:	RESTORE rdi, rsi, rdx, rcx, rax
	SLOW_PATH \handler
END \name
.endm

ENTRY_HOOK mcount, 8(%rbp), hook_mcount
ENTRY_HOOK __fentry__, 48(%rsp), hook_fentry

/* Called by thunks and by patched functions. */
	.hidden planned_hook
ENTRY_HOOK planned_hook, 48(%rsp), hook_planned, 1

OWN_NAME own_enter_hook, __cyg_profile_func_enter
OWN_NAME own_exit_hook, __cyg_profile_func_exit
OWN_NAME own_mcount, mcount
OWN_NAME own_fentry, __fentry__

	.globl _mcount
	.type _mcount, @function
	.set _mcount, mcount

/* Called by a stub, so its return address lies in the slot that the function returned through. */
	.hidden return_hook
BEGIN return_hook
	SAVE rax, rcx, rdx, rsi, rdi
	lea 40(%rsp), %rsi
	mov (%rsi), %rdi
	and $-SITE_SIZE, %rdi
	mov STUBS_SIZE + SITE_TAG(%rdi), %edi
	test %edi, %edi
	js 3f
	inc %edi
	TAKE_SLOT 1f
	FILL_SLOT
2:	.cfi_remember_state
	RESTORE rdi, rsi, rdx, rcx, rax
	ret
	.cfi_restore_state
3:	mov (%rsi), %rdx
	and $-SITE_SIZE, %rdx
	add $STUBS_SIZE, %rdx
	TRY_CAPTURE capture_return_fast
	jnz 2b
1:	RESTORE rdi, rsi, rdx, rcx, rax
	SLOW_PATH hook_return
END return_hook

/* libgcc tells frames apart by their CFA, so a stub's must differ from its callee's. */
.macro STUB_UNWIND_RULES
	.cfi_startproc simple
	.cfi_def_cfa %rsp, 8
	/* The caller's rsp is rsp + ((STUB_PUSHED_AT >> (rip & 31) & 1) << 3). */
	.cfi_escape 0x16, 7, 17, 0x0c, STUB_PUSHED_AT & 0xff, (STUB_PUSHED_AT >> 8) & 0xff, (STUB_PUSHED_AT >> 16) & 0xff, STUB_PUSHED_AT >> 24
	.cfi_escape 0x80, 0, 0x4f, 0x1a, 0x25, 0x31, 0x1a, 0x33, 0x24, 0x77, 0, 0x22
	/* The return address is at (rip & -SITE_SIZE) + STUBS_SIZE + SITE_CALLER. */
	.cfi_escape 0x10, 16, 11, 0x80, 0, 0x09, 256 - SITE_SIZE, 0x1a, 0x0c, SITE_CALLER, 0, (STUBS_SIZE >> 16) & 0xff, STUBS_SIZE >> 24, 0x22
.endm

/* A thunk leaves the stack as a call does, so the default rules describe all thunks. */
.macro THUNK_UNWIND_RULES
	.cfi_startproc
.endm

DEFINE_TABLES 12
