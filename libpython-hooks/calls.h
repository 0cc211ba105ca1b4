/* The hot path: a code object starts or resumes, and returns, yields or is unwound. */
#pragma once

#include <ftr/synthetic.h>

#include "code.h"
#include "imports.h"

/* Each of these ends the caller's mute_begin(). */

static inline void call_begin(struct object *code)
{
	uintptr_t info = code_info(code);

	mute_end();
	if (__builtin_expect((info & INFO_FLAGS) != INFO_KNOWN, 0)) {
		info = info ?: code_describe(code);
		if (info & INFO_PROBE)
			return;
		if (info & INFO_IMPORTER)
			import_begin();
	}
	ftr_synthetic_enter((uint32_t)(info >> INFO_SITE_SHIFT));
}

/* Code that began before the hooks were set has no info, so its end is not recorded. */
static inline void call_end(struct object *code)
{
	uintptr_t info = code_info(code);

	mute_end();
	ftr_synthetic_leave((uint32_t)(info >> INFO_SITE_SHIFT));
	if (__builtin_expect(info & INFO_IMPORTER, 0))
		import_end();
}
