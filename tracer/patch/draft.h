/*
 * A draft is all of a plan that follows from the file and the choice of patches, which is what
 * takes long to work out. It lacks the actions, which follow from the filters.
 */
#pragma once

#include "patch/planner.h"

/* A function that may need an action. */
struct draft_function {
	uint64_t address;
	uint64_t hook; /* what its sites have in common; or 0 if it is not traced */
	uint32_t size;
	uint16_t flags; /* enum ftr_action_flag: those that it needs whatever the filters say */
	uint16_t takes_filters;
};

/* All zero is empty. */
struct draft {
	struct ftr_plan *plan;
	struct patch_outcome outcome;
	VECTOR(struct draft_function) functions;
	VECTOR(bool) matched; /* for each rule that covers the file */
};

void draft_deinit(struct draft *draft);

/* Appends all but the plan, whose bytes must come first in what draft_parse is given. */
void draft_put_rest(const struct draft *draft, byte_buffer *bytes);

/* Takes over the bytes. Returns false, and leaves the draft empty, if they are not a draft. */
bool draft_parse(struct draft *draft, byte_buffer bytes);

/* Adds the actions, and returns the whole plan, which is then the caller's and not the draft's. */
struct ftr_plan *draft_finish(struct draft *draft, const struct planned_file *file);
