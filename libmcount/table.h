/*
 * Room for the runtime's large variables. It lies, with the stubs and the sites, in a read-only
 * segment that is made writable piece by piece. So a conservative collector does not scan it for
 * pointers, and only what is in use counts against RLIMIT_DATA. All of this is safe in hooks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that is never freed, or NULL. */
void *table_take(size_t size);

/* Makes part of one of the arrays in hooks.S writable. */
bool table_open(void *start, size_t size);
