/* For prologue_driver.c: functions that each begin with another kind of instruction. */
#include "../../programs/patching/prologue.inc"

	.arch armv8.5-a
	.data
	.p2align 3
numbers: .quad 11, 22
	.text

/* Addresses relative to the pc */

CASE page, patched, 11, 22
	adrp x2, numbers
	add x2, x2, :lo12:numbers
	ldr x0, [x2, x0, lsl 3]
	ret
END page

CASE address, patched, 11, 22
	adr x2, numbers
	ldr x0, [x2, x0, lsl 3]
	ret
END address

.macro LITERAL name, load, register, value
CASE \name, patched, \value, \value
	\load \register, .Lminus_two
	ret
END \name
.endm
LITERAL long_literal, ldr, x0, -2
LITERAL word_literal, ldr, w0, 0xfffffffe
LITERAL signed_literal, ldrsw, x0, -2

CASE float_literal, unmovable, -2, -2
	ldr d0, .Lminus_two
	fmov x0, d0
	ret
END float_literal

CASE prefetch_literal, either, 0, 1
	prfm pldl1keep, .Lminus_two
	ret
END prefetch_literal

	.p2align 3
.Lminus_two: .quad -2

/* Branches */

.macro BRANCH name, for_zero, for_one, instruction:vararg
CASE \name, patched, \for_zero, \for_one
	\instruction, 1f
	mov x0, 5
	ret
1:	mov x0, 7
	ret
END \name
.endm
BRANCH if_zero, 7, 5, cbz x0
BRANCH unless_zero, 5, 7, cbnz w0
BRANCH if_bit, 5, 7, tbnz x0, 0
BRANCH unless_high_bit, 7, 7, tbz x0, 40

CASE returns, patched, 0, 1
	ret
END returns

CASE jumps, patched, 10, 11
	b add_ten
END jumps

CASE jumps_by_register, patched, 10, 11
	br x1
END jumps_by_register

CASE jumps_by_flags, unmovable, 0, 1
	b.al 1f
1:	ret
END jumps_by_flags

CASE loops, jump_target, 3, 3
1:	add x0, x0, 1
	cmp x0, 3
	b.lo 1b
	ret
END loops

/* The second entry of its table leads back to its start. */
CASE dispatches, jump_target, 4, 4
1:	adrp x2, 3f
	add x2, x2, :lo12:3f
	cmp w0, 1
	b.hi 2f
	ldrb w3, [x2, w0, uxtw]
	adr x4, 2f
	add x4, x4, w3, sxtb 2
	mov x0, 0
	br x4
2:	mov x0, 4
	ret
	.pushsection .rodata
3:	.byte 0, (1b - 2b) / 4
	.popsection
END dispatches

/* Frames and branch protection */

.macro CALLS_ITS_ARGUMENT
	stp x29, x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	blr x1
	ldp x29, x30, [sp], 16
	.cfi_restore x30
	.cfi_restore x29
	.cfi_adjust_cfa_offset -16
.endm

CASE framed, patched, 10, 11
	CALLS_ITS_ARGUMENT
	ret
END framed

CASE landed, patched, 1, 2
	bti c
	add x0, x0, 1
	ret
END landed

.macro SIGNED key
CASE signed_by_\key, patched, 10, 11
	.ifc \key, b
	.cfi_b_key_frame
	.endif
	paci\key\()sp
	.cfi_negate_ra_state
	CALLS_ITS_ARGUMENT
	reta\key
END signed_by_\key
.endm
SIGNED a
SIGNED b

/* What a patch would spoil */

CASE reads_link_register, reads_return_address, 1, 1
	adr x2, main
	sub x2, x30, x2
	cmp x2, 0x400
	cset x0, lo
	ret
END reads_link_register

CHECK has_no_rules, own_convention, 0, 1
BARE has_no_rules
	add x0, x0, 0
	ret
	.size has_no_rules, . - has_no_rules

CASE keeps_scratch, patched, 3, 4
	stp x29, x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset x30, 8
	mov x17, 3
	bl spares_scratch
	bl has_no_rules
	ldp x29, x30, [sp], 16
	.cfi_restore x30
	.cfi_adjust_cfa_offset -16
	ret
END keeps_scratch

FUNCTION spares_scratch
	add x0, x0, x17
	ret
END spares_scratch
