/* The hot path: a code object starts or resumes, and returns, yields or is unwound. */
#pragma once

#include <ftr/synthetic.h>

#include "code.h"
#include "imports.h"

/* Each of these ends the caller's mute_begin(). */

static inline void call_begin(struct object *code)
{
	uintptr_t mark = code_mark(code);

	mute_end();
	if (__builtin_expect((mark & MARK_FLAGS) != MARK_NAMED, 0)) {
		mark = mark ?: code_name(code);
		if (mark & MARK_PROBE)
			return;
		if (mark & MARK_IMPORTER)
			import_begin();
	}
	ftr_synthetic_enter((uint32_t)(mark >> MARK_SITE_SHIFT));
}

/* Code that began before the hooks were set has no info, so its end is not recorded. */
static inline void call_end(struct object *code)
{
	uintptr_t mark = code_mark(code);

	mute_end();
	ftr_synthetic_leave((uint32_t)(mark >> MARK_SITE_SHIFT));
	if (__builtin_expect(mark & MARK_IMPORTER, 0))
		import_end();
}
