/*
 * The hooks' fast paths: find the site, take a slot, fill it. Whatever else is needed is left to
 * hooks.c, which starts over. Compilers call the __cyg hooks and _mcount as ordinary functions; the
 * others keep every register but x17 and the flags. The macros work in x10 to x15.
 */
#include "asm.h"
#include "system/layout.h"

/* The count of toggles is odd while tracing is off. */
.macro IF_ON scratch, label
	adrp x\scratch, toggle_page
	ldr w\scratch, [x\scratch, #SHARED_TOGGLES]
	tbz w\scratch, #0, \label
.endm

.macro SPREAD_BY_CALLER caller
	mov w12, #(SITE_HASH_FACTOR & 0xffff)
	movk w12, #(SITE_HASH_FACTOR >> 16), lsl #16
	mul w12, w12, \caller
	lsr w12, w12, #(32 - BUCKET_BITS - HOOK_SPACING_BITS)
.endm

/*
 * The first site in the bucket of the hook in x30, given a spread in x12; hash_site in site.c is the
 * same hash. Leaves the sites' base in x10 and an offset in x14. Each later load depends on that
 * offset, which orders it after the release in table_link.
 */
.macro FIRST_SITE
	add x12, x12, x30
	ubfx x12, x12, #HOOK_SPACING_BITS, #BUCKET_BITS
	adrp x10, site_buckets
	ldr w14, [x10, x12, lsl #2]
	adrp x10, local_sites
.endm

/* Leaves the site in x11, and sets the flags by whether it has this hook and this caller. */
.macro COMPARE_SITE caller
	add x11, x10, x14
	ldp x12, x13, [x11, #SITE_HOOK]
	cmp x12, x30
	ccmp x13, \caller, #0, eq
.endm

.macro NEXT_SITE again
	ldr w14, [x11, #SITE_NEXT]
	cbnz w14, \again
.endm

/*
 * Leaves a slot's address in x14, and preserves x11 and x12. After a fork, the thread's
 * fast_path_id differs from the process's id. A signal between the exclusive load and the store
 * makes the store fail.
 */
.macro TAKE_SLOT slow
	mrs x13, tpidr_el0
	adrp x14, :gottprel:own_thread
	ldr x14, [x14, #:gottprel_lo12:own_thread]
	add x13, x13, x14
	adrp x15, process_page
	ldr w15, [x15]
	ldr w14, [x13, #THREAD_FAST_PATH_ID]
	cmp w14, w15
	b.ne \slow
9:	mov x15, #(CURSOR_STEP & ~0xffff)
	ldxr x14, [x13, #THREAD_CURSOR]
	add x15, x15, x14
	add x15, x15, #(CURSOR_STEP & 0xffff)
	stxr w10, x15, [x13, #THREAD_CURSOR]
	cbnz w10, 9b
	tbnz x15, #63, \slow
	ubfx x14, x14, #0, #CURSOR_COUNT_SHIFT
.endm

/* The tag is in w12 and the stack address in x13. The release pairs with repair.c's load_word. */
.macro FILL_SLOT untimed
	lsr x13, x13, #POSITION_SHIFT
	bfi x12, x13, #(8 * (EVENT_POSITION - EVENT_TAG)), #32
	.ifb \untimed
	mrs x13, cntvct_el0
	str x13, [x14, #EVENT_TIME]
	.endif
	add x14, x14, #EVENT_TAG
	stlr x12, [x14]
.endm

/* The tag is in w12. Leaves the address of a counted site's struct ftr_count in x13. */
.macro FIND_COUNT slow
	mrs x13, tpidr_el0
	adrp x14, :gottprel:own_thread
	ldr x14, [x14, #:gottprel_lo12:own_thread]
	add x13, x13, x14
	ldr x13, [x13, #THREAD_COUNTS]
	ldr x13, [x13]
	cbz x13, \slow
	and w12, w12, #TAG_COUNT_OFFSET
	add x13, x13, x12
.endm

/* A signal handler may count in the same word, so the store is exclusive. */
.macro COUNT_CALL slow
9:	ldxr x14, [x13]
	cmp w14, #0
	b.le \slow
	sub x14, x14, #1
	stxr w15, x14, [x13]
	cbnz w15, 9b
.endm

/* Makes room for a struct hook_registers, and saves the fast path's registers there. */
.macro OPEN_SAVED
	sub sp, sp, #SAVED_SIZE
	.cfi_def_cfa_offset SAVED_SIZE
	stp x10, x11, [sp, #8 * 10]
	stp x12, x13, [sp, #8 * 12]
	stp x14, x15, [sp, #8 * 14]
.endm

.macro CLOSE_SAVED
	ldp x10, x11, [sp, #8 * 10]
	ldp x12, x13, [sp, #8 * 12]
	ldp x14, x15, [sp, #8 * 14]
	add sp, sp, #SAVED_SIZE
	.cfi_def_cfa_offset 0
.endm

.macro LOW_REGISTERS operation
	\operation x0, x1, [sp, #8 * 0]
	\operation x2, x3, [sp, #8 * 2]
	\operation x4, x5, [sp, #8 * 4]
	\operation x6, x7, [sp, #8 * 6]
	\operation x8, x9, [sp, #8 * 8]
	\operation x16, x17, [sp, #8 * 16]
.endm

/* Completes the structure, which ends in a frame record. The runtime leaves x18 alone. */
.macro SAVE_REST link
	LOW_REGISTERS stp
	stp x18, x19, [sp, #8 * 18]
	stp x20, x21, [sp, #8 * 20]
	stp x22, x23, [sp, #8 * 22]
	stp x24, x25, [sp, #8 * 24]
	stp x26, x27, [sp, #8 * 26]
	stp x28, x30, [sp, #8 * 28]
	stp x29, \link, [sp, #SAVED_FP]
	.cfi_offset x29, SAVED_FP - SAVED_SIZE
	.cfi_offset x30, SAVED_LINK - SAVED_SIZE
	add x29, sp, #SAVED_FP
.endm

.macro RESTORE_REST
	LOW_REGISTERS ldp
	ldp x29, x30, [sp, #SAVED_FP]
	.cfi_restore x29
	.cfi_restore x30
.endm

/*
 * Unless x11 is 0, calls fast(struct hook_registers *, its link, x11). If x11 is 0 or that returns
 * false, calls the handler.
 */
.macro HANDLE fast, handler
	cbz x11, 8f
	mov x0, sp
	add x1, sp, #SAVED_LINK
	mov x2, x11
	bl \fast
	tbnz w0, #0, 9f
8:	mov x0, sp
	ADDRESS x1, \handler
	bl call_saving_scalable_vectors
9:
.endm

/*
 * Compilers merge calls of the hook that differ in the function alone, so the function is a key
 * too.
 */
.macro CYG_HOOK caller, handler, enters
	FIRST_SITE
1:	COMPARE_SITE \caller
	ldr x13, [x11, #SITE_VALUE]
	ccmp x13, x0, #0, eq
	b.ne 2f
	ldr w12, [x11, #SITE_TAG]
	tbnz w12, #31, 4f
	TAKE_SLOT 3f
	mov x13, sp
	FILL_SLOT
	ret
4:	cmn w12, #1 /* TAG_IGNORED */
	b.eq 6f
	tbz w12, #TAG_UNTIMED_BIT, 7f
	TAKE_SLOT 3f
	mov w13, #TAG_UNTIMED
	bic w12, w12, w13
	mov x13, sp
	FILL_SLOT untimed
6:	ret
7:	tbz w12, #TAG_COUNTED_BIT, 3f
	FIND_COUNT 3f
	.if \enters
	COUNT_CALL 3f
	ldr x14, [x13, #COUNT_OPEN]
	add x14, x14, #1
	.else
	ldr x14, [x13, #COUNT_OPEN]
	cbz x14, 3f
	sub x14, x14, #1
	.endif
	str x14, [x13, #COUNT_OPEN]
	ret
2:	NEXT_SITE 1b
3:	mov x2, x30
	mov x3, sp
	b \handler
.endm

BEGIN __cyg_profile_func_enter
	BTI_C
	IF_ON 10, 5f
	ret
5:	SPREAD_BY_CALLER w1
	CYG_HOOK x1, hook_enter, 1
END __cyg_profile_func_enter

BEGIN __cyg_profile_func_exit
	BTI_C
	IF_ON 10, 5f
	ret
5:	and x12, x0, #FUNCTION_SPREAD_MASK
	CYG_HOOK x0, hook_leave, 0
END __cyg_profile_func_exit

/*
 * Only gcc passes the return address, so it is taken from the frame record. If the function has
 * signed it, the stub is signed likewise, with the stack pointer that the function was entered with.
 */
BEGIN _mcount
	BTI_C
	IF_ON 10, 5f
	ret
5:	ldr x17, [x29, #8]
	ubfx x17, x17, #0, #ADDRESS_BITS
	SPREAD_BY_CALLER w17
	FIRST_SITE
1:	COMPARE_SITE x17
	b.ne 2f
	ldr w12, [x11, #SITE_TAG]
	tbnz w12, #31, 4f
	adrp x10, site_frames
	add x10, x10, x14, lsr #3 /* four bytes for each SITE_SIZE */
	ldr w9, [x10]
	TAKE_SLOT 3f
	ldr x17, [x11, #SITE_VALUE]
	and x13, x9, #FRAME_SIZE_MASK
	add x13, x13, x29
	add x16, x13, #16
	tbz w9, #FRAME_KEY_A_BIT, 6f
	PACIA1716
6:	tbz w9, #FRAME_KEY_B_BIT, 7f
	PACIB1716
7:	str x17, [x29, #8]
	add x13, x13, #8
	FILL_SLOT
	ret
4:	cmn w12, #1 /* TAG_IGNORED */
	b.eq 8f
	tbz w12, #TAG_COUNTED_BIT, 3f
	FIND_COUNT 3f
	COUNT_CALL 3f
8:	ret
2:	NEXT_SITE 1b
3:	OPEN_SAVED
	SAVE_REST x30
	mov x0, sp
	bl hook_mcount
	RESTORE_REST
	CLOSE_SAVED
	ret
END _mcount

/*
 * Called by thunks and by patched functions, with the function's return address in x17. It comes back
 * with the one to use in x30. To an unwinder x17 is the return column, so that x30 is the caller's.
 */
	.hidden planned_hook
BEGIN planned_hook
	.cfi_return_column x17
	.cfi_register x17, x30
	.cfi_register x30, x17
	BTI_C
	OPEN_SAVED
	IF_ON 10, 6f
	b 5f
6:	SPREAD_BY_CALLER w17
	FIRST_SITE
1:	COMPARE_SITE x17
	b.ne 2f
	ldr w12, [x11, #SITE_TAG]
	tbnz w12, #31, 4f
	TAKE_SLOT 3f
	ldr x17, [x11, #SITE_VALUE]
	add x13, sp, #SAVED_LINK
	FILL_SLOT
5:	.cfi_remember_state
	mov x10, x17
	.cfi_register x30, x10
	mov x17, x30
	.cfi_restore x17
	mov x30, x10
	.cfi_restore x30
7:	CLOSE_SAVED
	ret x17
	.cfi_restore_state
4:	cmn w12, #1 /* TAG_IGNORED */
	b.eq 5b
	tbz w12, #TAG_COUNTED_BIT, 10f
	FIND_COUNT 3f
	COUNT_CALL 3f
	b 5b
2:	NEXT_SITE 1b
3:	mov x11, #0
10:	SAVE_REST x17
	.cfi_offset x17, SAVED_HOOK - SAVED_SIZE
	HANDLE capture_entry_fast, hook_planned
	RESTORE_REST
	ldr x17, [sp, #SAVED_HOOK]
	b 7b
END planned_hook

OWN_NAME own_enter_hook, __cyg_profile_func_enter
OWN_NAME own_exit_hook, __cyg_profile_func_exit
OWN_NAME own_mcount, _mcount

	.globl mcount
	.type mcount, %function
	.set mcount, _mcount

/*
 * Called by a stub, and returns straight to the site's caller. Only a ret may go there if that code is
 * guarded by BTI, and pairing it with the stub's call keeps the CPU's stack of returns in step.
 */
	.hidden return_hook
BEGIN return_hook
	BTI_C
	OPEN_SAVED
	mov x17, #STUBS_SIZE
	add x17, x17, x30
	sub x11, x17, #STUB_AFTER_CALL
	ldr w12, [x11, #SITE_TAG]
	tbnz w12, #31, 3f
	add w12, w12, #1
	TAKE_SLOT 1f
	add x13, sp, #SAVED_LINK
	FILL_SLOT
2:	.cfi_remember_state
	ldur x30, [x17, #SITE_CALLER - STUB_AFTER_CALL]
	CLOSE_SAVED
	ret
	.cfi_restore_state
1:	mov x11, #0
3:	SAVE_REST x30
	HANDLE capture_return_fast, hook_return
	RESTORE_REST
	b 2b
END return_hook

/* libgcc tells frames apart by their CFA, so that of code with no frame must differ from sp. */
.macro FRAMELESS_RULES
	.cfi_def_cfa sp, 8
	/* The caller's sp is sp. */
	.cfi_escape 0x16, 31, 2, 0x8f, 0
.endm

/*
 * The return address is at (pc & -SITE_SIZE) + STUBS_SIZE + SITE_CALLER, but no register gives the
 * pc in all unwinders. libgcc has it in x30, perhaps signed. LLVM's unwinder leaves x30 stale, and
 * has the pc in register 32.
 */
.macro STUB_UNWIND_RULES
	.cfi_startproc simple
	FRAMELESS_RULES
	.cfi_escape 0x10, 30, 34
	/* x30, without a signature, & -SITE_SIZE */
	.cfi_escape 0x8e, 0, 0x08, 64 - ADDRESS_BITS, 0x24, 0x08, 64 - ADDRESS_BITS, 0x25
	.cfi_escape 0x09, 256 - SITE_SIZE, 0x1a
	/* If STUB_MARK is there, skip the next line. */
	.cfi_escape 0x12, 0x94, 4, 0x0a, STUB_MARK & 0xff, STUB_MARK >> 8, 0x29, 0x28, 7, 0
	/* Instead, register 32 & -SITE_SIZE */
	.cfi_escape 0x13, 0x92, 32, 0, 0x09, 256 - SITE_SIZE, 0x1a
	.cfi_escape 0x0c, SITE_CALLER, 0, (STUBS_SIZE >> 16) & 0xff, STUBS_SIZE >> 24, 0x22
.endm

/* To an unwinder, the return address is in x30 all through a thunk. */
.macro THUNK_UNWIND_RULES
	.cfi_startproc simple
	FRAMELESS_RULES
.endm

DEFINE_TABLES 16
