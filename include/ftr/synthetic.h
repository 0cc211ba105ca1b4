/*
 * Synthetic frames are calls that have a name but no machine frame, such as an interpreter's.
 * libmcount.so records them when it is told to. The recorder interleaves them with the thread's
 * machine calls, each under the innermost machine call that outlives it.
 *
 * These functions are safe in any thread, leave errno alone, and do nothing without a recorder.
 * Both sides come from one build, so this is not a stable interface.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ftr_synthetic_kind {
	FTR_SYNTHETIC_PYTHON = 1, /* a function, in the module [python] */
	FTR_SYNTHETIC_IMPORT, /* also in [python]; the name is the whole of "import json" */
	FTR_SYNTHETIC_REGION, /* a region of <ftr.h>, in the module [regions] */
	FTR_SYNTHETIC_KINDS
};

/* Longer names and paths are cut short. */
#define FTR_MAX_SYNTHETIC_TEXT 4095

#pragma GCC visibility push(default)

/* Whether calls are being recorded. */
bool ftr_synthetic_active(void);

/*
 * The watcher is given an address in each file that is loaded from now on, before that file's
 * constructors run. There is one watcher.
 */
void ftr_synthetic_watch_loads(void (*watcher)(const void *address));

/* What the file at the address exports under the name, even if only locally; or NULL. */
void *ftr_synthetic_find(const void *address, const char *name);

/*
 * Returns the site for a kind of frame, or 0 if there is no room or no recorder. Equal arguments
 * give an equal site in all processes and runs, so a site stays valid after a fork. The file may be
 * NULL and the line 0. This hashes the text, so the caller should cache the result. Its time is not
 * counted as the tracer's overhead.
 */
uint32_t ftr_synthetic_site(const char *name, const char *file, uint32_t line,
			    enum ftr_synthetic_kind kind);

/*
 * Entering site 0 counts a lost call, and leaving site 0 does nothing. Leaving ends the thread's
 * innermost open frame of the site, and by inference the synthetic frames within it. If no such
 * frame is open, the trace shows the end of a call that began elsewhere, which does not count as a
 * call.
 */
void ftr_synthetic_enter(uint32_t site);
void ftr_synthetic_leave(uint32_t site);

/*
 * While a thread is muted its hooks record nothing, so that the caller's own use of traced code
 * stays out of the trace. No call may span the start or the end of muting. A traced signal handler
 * ends the muting early.
 */
void ftr_synthetic_mute(bool muted);

/* The recorder prints each different text once, and stores it in the trace. */
void ftr_synthetic_warn(const char *text);

/*
 * Counts the thread's time since a reading of this clock as the tracer's overhead. The thread
 * should be muted meanwhile.
 */
uint64_t ftr_synthetic_clock(void);
void ftr_synthetic_add_overhead(uint64_t start);

/*
 * The runtime measures what entering and leaving cost. This adds the ticks that the caller itself
 * spends on that many calls: in all, and between entering and leaving. It should be called before
 * the first site is made.
 */
void ftr_synthetic_add_cost(uint32_t whole, uint32_t inside, uint32_t calls);

#pragma GCC visibility pop
