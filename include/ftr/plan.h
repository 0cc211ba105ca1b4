/*
 * A plan lists the changes to one loaded ELF file that make its functions and its library calls
 * reach the hooks, and what the hooks then do. The recorder makes the plan, once for all processes,
 * and the runtime only applies it.
 *
 * Addresses are the file's own virtual addresses. The trampoline area is memory that the runtime
 * maps within a jump's reach of the file. Besides trampolines it holds cells, which are words
 * through which redirected calls go. Displacements between the file and the area are planned as if
 * the area began at address 0. On Arm64 a displacement is a whole b or bl instruction.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "capture.h"

enum ftr_import_flag {
	FTR_IMPORT_ENTRY_ONLY = 1 << 0, /* the callee must see its real return address */
	/* Dlopen or its like, which may get a stub only by way of a proxy return address. */
	FTR_IMPORT_LOADER = 1 << 3,
	/* These two are replaced and not traced, since an unwinder asks them for unwind tables. */
	FTR_IMPORT_FINDS_FILE = 1 << 1, /* _dl_find_object */
	FTR_IMPORT_LISTS_FILES = 1 << 2, /* dl_iterate_phdr */
};

/* A function that the file calls through its GOT. */
struct ftr_import {
	uint64_t slot;
	uint64_t name;
	/*
	 * The address of the relocation, if only the PLT uses the slot, which is then replaced; or
	 * 0.
	 */
	uint64_t relocation;
	/*
	 * Without a relocation, edits send the calls through the cell at this offset in the area.
	 */
	uint32_t cell;
	uint32_t flags;
};

#define FTR_EDIT_SIZE 8

struct ftr_edit {
	uint64_t address;
	uint8_t before[FTR_EDIT_SIZE], after[FTR_EDIT_SIZE];
	uint8_t size;
	/* The edit's last four bytes are a displacement to the trampoline area. */
	uint8_t ends_in_displacement;
	uint8_t is_word; /* only in a journal: it is aligned, and the loader may change it too */
	/*
	 * For each byte of an x86-64 patch: how far past the jump's target the instruction that
	 * began there now lies; or 0. A thread that is stopped at it can go on from that place.
	 */
	uint8_t moved[5];
};

enum ftr_fixup_kind {
	FTR_FIXUP_DISPLACEMENT, /* four bytes: a displacement to the file */
	FTR_FIXUP_ADDRESS, /* eight bytes: an address in the file */
	FTR_FIXUP_HOOK, /* eight bytes: the address of the runtime's hook */
	FTR_FIXUP_TOGGLES, /* eight bytes: the address of the count of toggles */
	FTR_FIXUP_COUNTS, /* four bytes: the thread-local offset of the link to a thread's counts */
};

/*
 * Under a budget, each trampoline on x86-64 can count its function's calls by itself, for little
 * more than the cost of its two jumps. It does so once its count cell holds the offset of a struct
 * ftr_count. The count cells are writable, and lie just before the trampoline area. This comes just
 * before the trampoline's call of the hook, and its displacements are from its own end.
 */
struct __attribute__((packed)) ftr_counting_head {
	uint8_t original[5]; /* what the patch has overwritten */
	uint8_t may_be_restored;
	int32_t cell, function;
};

/* A word of the trampoline area that depends on where things are loaded. */
struct ftr_fixup {
	uint32_t offset;
	uint32_t kind;
};

enum ftr_action_flag {
	FTR_ACTION_IGNORE = 1 << 0,
	FTR_ACTION_ON = 1 << 1,
	FTR_ACTION_OFF = 1 << 2,
	FTR_ACTION_FINISH = 1 << 3,
	FTR_ACTION_IGNORE_MCOUNT = 1 << 4, /* the function calls mcount, but not at its entry */
	/* The function is the program's own __cyg hook, so its calls are events of its callers. */
	FTR_ACTION_OWN_ENTER = 1 << 5,
	FTR_ACTION_OWN_LEAVE = 1 << 6,
	FTR_ACTION_OPENS_SCOPE = 1 << 7, /* -F may choose the call, and so those within it */
};

/* The flags that a struct ftr_trigger carries fit in this many bits. */
#define FTR_ACTION_BITS 4

/* What the hooks do for one function, or for the library calls through one GOT slot. */
struct ftr_action {
	uint64_t address;
	uint32_t size;
	uint16_t flags;
	uint16_t needs_scope; /* its values are wanted only within a call that opens the scope */
	/*
	 * The offset in bytes from this struct to the entry's captures. The exit's captures follow
	 * them.
	 */
	uint32_t captures;
	uint16_t entry_captures, exit_captures;
};

static inline const struct ftr_capture *ftr_action_captures(const struct ftr_action *action)
{
	return (const struct ftr_capture *)((const char *)action + action->captures);
}

enum ftr_plan_flag {
	FTR_PLAN_TRACED = 1 << 0, /* the file has hooks or patches, or is traced by force */
	/* The file has constructors, and does not call __gmon_start__ before them. */
	FTR_PLAN_RUNS_UNANNOUNCED = 1 << 1,
	FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE = 1 << 2,
};

/*
 * A plan's header, with the length of each array. The arrays follow in this order, and then the
 * trampoline area's bytes.
 */
struct ftr_plan {
	uint64_t checksum; /* of all that follows */
	uint32_t flags;
	uint32_t imports, edits, fixups;
	uint32_t
		/* The sorted addresses of the exported functions that record their own calls. */
		hooked;
	uint32_t actions; /* sorted by address */
	uint32_t captures;
	uint32_t trampoline_area_size; /* a multiple of 8 */
	/* The offset of the trampoline area's .eh_frame_hdr, or 0 if there are no trampolines. */
	uint32_t unwind_table;
	uint32_t count_cells;
};

static inline const struct ftr_import *ftr_plan_imports(const struct ftr_plan *plan)
{
	return (const struct ftr_import *)(plan + 1);
}

static inline const struct ftr_edit *ftr_plan_edits(const struct ftr_plan *plan)
{
	return (const struct ftr_edit *)(ftr_plan_imports(plan) + plan->imports);
}

static inline const struct ftr_fixup *ftr_plan_fixups(const struct ftr_plan *plan)
{
	return (const struct ftr_fixup *)(ftr_plan_edits(plan) + plan->edits);
}

static inline const uint64_t *ftr_plan_hooked(const struct ftr_plan *plan)
{
	return (const uint64_t *)(ftr_plan_fixups(plan) + plan->fixups);
}

static inline const struct ftr_action *ftr_plan_actions(const struct ftr_plan *plan)
{
	return (const struct ftr_action *)(ftr_plan_hooked(plan) + plan->hooked);
}

static inline const uint64_t *ftr_plan_trampoline_area(const struct ftr_plan *plan)
{
	return (const uint64_t *)((const struct ftr_capture *)(ftr_plan_actions(plan) +
							       plan->actions) +
				  plan->captures);
}

static inline size_t ftr_plan_size(const struct ftr_plan *plan)
{
	return (size_t)((const char *)ftr_plan_trampoline_area(plan) - (const char *)plan) +
	       plan->trampoline_area_size;
}

/* A plan becomes code, so the runtime must notice if a traced program has overwritten it. */
static inline uint64_t ftr_plan_checksum(const struct ftr_plan *plan)
{
	typedef uint64_t __attribute__((may_alias)) word;
	const word *words = (const word *)plan;
	uint64_t sum = 1;

	for (size_t i = 1, count = ftr_plan_size(plan) / sizeof(word); i < count; i++)
		sum = (sum ^ sum >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
	return sum;
}
