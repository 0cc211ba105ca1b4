/* Applying a plan to a loaded file, before its code runs. For one thread at a time. */
#pragma once

#include "trampoline_area.h"
#include "thunk.h"

/* What has been done to one loaded file. It must not move. All zero is nothing. */
struct changes {
	struct trampoline_area *trampoline_area;
	struct thunk_set thunks;
	bool has_open_thunks;
	uint64_t witness, witness_value; /* a changed word, by the file's own address; or 0 */
};

struct application {
	const struct image_list *images;
	struct image *image;
	const struct ftr_plan *plan;
	struct changes *changes;
	bool program_is_traced;
	enum ftr_plan_failure failure; /* the last, or 0 */
};

/* Does as much as can safely be done, and reports the rest. */
void plan_apply(struct application *application);

/* Looks again for the functions that nothing defined then, and that are still unbound. */
void plan_reconsider(const struct application *application);

/* False if the file has been loaded afresh at the same place. */
bool changes_remain(const struct changes *changes, const struct image *image);

/* For a file that is gone. */
void changes_release(struct changes *changes);
