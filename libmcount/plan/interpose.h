/* A loaded file's references to what the runtime defines, which the loader may have bound
 * elsewhere. */
#pragma once

#include "plan/image.h"
#include "session/journal.h"

/* Whether the file was compiled with hooks. */
bool image_imports_hooks(const struct image *image);

struct interposition {
	bool hooks; /* RTLD_DEEPBIND binds them to libc's empty ones */
	/* These are for a runtime that was loaded late. What the executable defines stays its own.
	 */
	const struct image *runtime, *executable;
};

/* Adds the changes that point those references at the runtime. False if there is no room. */
bool image_interpose(const struct image *image, struct interposition which,
		     struct ftr_journal *journal);
