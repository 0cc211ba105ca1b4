/* Trampolines: each calls the hook, runs what a patch has overwritten, and jumps back. */
#pragma once

#include "patch/draft.h"

#define PATCH_SIZE 5

/* The instructions that a patch overwrites. Any bytes between the last and the patch's end are
 * dead. */
struct prologue {
	struct instruction instructions[PATCH_SIZE];
	size_t count;
};

bool instruction_is_movable(const struct instruction *instruction);

/* No cell may be added between the first trampoline and trampolines_finish. */
void trampoline_add(struct draft *draft, const struct prologue *prologue);

/* Appends their unwind tables. */
void trampolines_finish(struct draft *draft);
