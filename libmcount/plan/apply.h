/*
 * Applies a plan to a loaded file, before the file's code runs. Only one thread at a time may do
 * so.
 */
#pragma once

#include "plan/trampoline_area.h"
#include "site/thunk.h"

/* What has been done to one loaded file. This struct must not move. All zero means no changes. */
struct changes {
	struct trampoline_area *area;
	struct thunk_set thunks;
	bool has_unresolved_thunks;
	/*
	 * The file's own address of one changed word, or 0, and its new value. Loading the file
	 * afresh restores the word.
	 */
	uint64_t canary, canary_value;
};

struct apply_context {
	const struct image_list *images;
	struct image *image;
	const struct ftr_plan *plan;
	struct changes *changes;
	bool program_is_traced;
	enum ftr_plan_failure failure; /* the last failure, or 0 */
};

/* Does as much as can safely be done, and reports the rest. */
void plan_apply(struct apply_context *context);

/*
 * Looks again for the functions that were undefined when the plan was applied, and are still
 * unbound.
 */
void plan_resolve_again(const struct apply_context *context);

/* Returns false if the file has been loaded afresh at the same place. */
bool changes_remain(const struct changes *changes, const struct image *image);

/* Frees the thunks and the trampoline area of a file that has been unloaded. */
void changes_release(struct changes *changes);
