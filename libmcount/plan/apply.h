/*
 * Applies a plan to a loaded file, in two steps: the changes go into the file's journal, and are
 * then written before its code runs. Only one thread at a time may do so.
 */
#pragma once

#include "plan/trampoline_area.h"
#include "session/journal.h"
#include "site/thunk.h"

/* What has been done to one loaded file. This struct must not move. All zero means no changes. */
struct changes {
	struct ftr_journal journal;
	struct trampoline_area *area;
	struct thunk_set thunks;
	bool has_unresolved_thunks;
	/*
	 * The address of one word that has been changed, or 0, and its new value. Loading the file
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
	uint32_t interposed; /* how many edits the journal had before the plan */
	enum ftr_plan_failure failure; /* the last failure, or 0 */
};

/* Each does as much as can safely be done, and notes a failure for the rest. */
void plan_apply(struct apply_context *context);
void changes_write(struct apply_context *context);

/* Follows the writing, whether the runtime or the recorder has done it. */
void changes_settle(struct changes *changes);

/*
 * Looks again for the functions that were undefined when the plan was applied, and are still
 * unbound.
 */
void plan_resolve_again(const struct apply_context *context);

/* Returns false if the file has been loaded afresh at the same place. */
bool changes_remain(const struct changes *changes, const struct image *image);

/* Frees the thunks and the trampoline area of a file that has been unloaded. */
void changes_release(struct changes *changes);

/* The same once the recorder has taken the changes back, but the thunks stay. */
void changes_retire(struct changes *changes);
