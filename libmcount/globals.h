/*
 * Whether a pointer leads into a loaded file, where it may have a variable's name. Most pointers do
 * not, and module_find() would ask the loader about each. Safe in hooks, in an active session.
 */
#pragma once

#include <ftr/capture.h>

/* 0 if it does not, and perhaps if the file has just been loaded. */
ftr_file_page globals_find(uintptr_t pointer);
