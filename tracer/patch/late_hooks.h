/*
 * Since version 16, gcc on x86-64 may move its call of mcount from a function's entry into a branch
 * or a landing pad. Such a late hook misses calls, and a return address that it replaced during a
 * throw would abort the program. So the hook is ignored, and the entry is patched instead.
 */
#pragma once

#include "symbols/coverage.h"

/* Whether the file's compiler may have made any late hooks. This is quick, and reads no code. */
bool may_have_late_hooks(const struct binary *binary);
bool program_may_have_late_hooks(const char *path);

/*
 * Returns a flag for each symbol, in an array that the caller frees. A cold part's hook counts for
 * its function too.
 */
bool *find_late_hooks(struct hook_finder *finder, const struct symtab *symtab);
