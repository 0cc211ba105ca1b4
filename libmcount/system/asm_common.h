/* Macros for the assembly files of every CPU. */
#pragma once

#include "system/layout.h"

/* clang-format off */

.macro BEGIN name
	.globl \name
	.type \name, %function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

/* Gives a hook a second name, which the program cannot take over. */
.macro OWN_NAME name, hook
	.globl \name
	.hidden \name
	.set \name, \hook
.endm

.macro TABLE name, size
	.globl \name
	.hidden \name
\name:
	.fill \size
.endm

/*
 * Room for code that is written at run time. It lies inside this image under one FDE, so unwinders
 * find it with no registration. The rules are a macro that begins the FDE.
 */
.macro CODE_TABLE name, size, rules
	.type \name, %function
	\rules
	TABLE \name, \size
	.cfi_endproc
	.size \name, \size
.endm

/* The zero-filled section; see table.h. The hooks rely on this order; see layout.h. */
.macro DEFINE_TABLES page_bits
	.section .ftr_tables, "a", %nobits
	.p2align \page_bits
	CODE_TABLE return_stubs, (STUBS_SIZE), STUB_UNWIND_RULES
	TABLE local_sites, (STUBS_SIZE)
	TABLE site_buckets, (BUCKETS_SIZE)
	TABLE site_frames, (ARCH_SITE_FRAMES_SIZE)
	CODE_TABLE thunk_code, (THUNKS_SIZE), THUNK_UNWIND_RULES
	TABLE thunks, (THUNKS_SIZE)
	TABLE site_actions, (8 * LOCAL_SITES)
	TABLE step_groups, (STEP_GROUP_SIZE * STEP_GROUPS)
	TABLE step_members, (STEP_MEMBER_SIZE * LOCAL_SITES)
	TABLE step_buckets, (STEP_BUCKETS_SIZE)
	TABLE table_arena, (ARENA_SIZE)
	TABLE tables_end, 0
.endm

	.section .note.GNU-stack, "", %progbits
	.text
