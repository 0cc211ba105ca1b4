/*
 * The regions and marks of <ftr.h>. Safe in signal handlers; the session must be active. Each
 * position is that of the program's stack, so the calls below it have ended.
 *
 * A region's site is found by a hash of its name. A mark's text travels in the thread's chunk, so
 * it needs no table, and goes wherever the calls around it go. Both carry a position because either
 * may be the first sign of a longjmp or a throw.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Returns the region's site, or 0 if the region is lost. */
uint32_t region_begin(const char *name, uint32_t position);
void region_end(size_t site, uint32_t position);

void mark_record(const char *text, uint32_t position);

/* Does the work of region_begin, with an event that the recorder skips. */
void region_probe_begin(void);

#pragma GCC visibility pop
