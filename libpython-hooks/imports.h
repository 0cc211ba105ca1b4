/*
 * Imports are recorded as calls around those of importlib's _find_and_load, which is what -X
 * importtime times. The "import" audit event would miss importlib.import_module, and does not say
 * when an import ends.
 */
#pragma once

#pragma GCC visibility push(hidden)

/* These need the GIL, and the current frame must be that of _find_and_load. */
void import_begin(void);
void import_end(void);

#pragma GCC visibility pop
