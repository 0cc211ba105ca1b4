/*
 * Room for the runtime's large variables and for the code that it writes. It lies, with the stubs
 * and the sites, in a read-only segment that is made writable piece by piece. So a conservative
 * garbage collector does not scan it for pointers, and only the part in use counts against
 * RLIMIT_DATA. All of this is safe in hooks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that is never freed, or NULL. */
void *table_take(size_t size);

/* Makes part of one of the arrays that asm_common.h defines writable. */
bool table_open(void *start, size_t size);
