/*
 * Finds whether a pointer leads into a loaded file, where it may be the address of a global
 * variable. Most pointers do not, and module_find() would ask the loader about each of them, so
 * this keeps a list of the files' ranges. Safe in hooks, in an active session.
 */
#pragma once

#include <ftr/capture.h>
#include <stdbool.h>

/*
 * Whether the list is up to date. A library that dlopen has added is noticed once a call in it has
 * been traced.
 */
bool globals_are_listed(void);

/* Rebuilds the list. This calls libc, so it is only for the hooks' slow paths. */
void globals_list(void);

/* Returns 0 if the pointer does not lead into a listed file. */
ftr_file_page globals_find(uintptr_t pointer);
