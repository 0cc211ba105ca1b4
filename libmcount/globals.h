/*
 * Whether a pointer leads into a loaded file, where it may have a variable's name. Most pointers do
 * not, and module_find() would ask the loader about each. Safe in hooks, in an active session.
 */
#pragma once

#include <ftr/capture.h>
#include <stdbool.h>

/* A library that dlopen has added is noticed once a call in it has been traced. */
bool globals_are_listed(void);

/* It calls libc, so it is for the hooks' slow paths. */
void globals_list(void);

/* 0 if it does not lead into a file that has been listed. */
ftr_file_page globals_find(uintptr_t pointer);
