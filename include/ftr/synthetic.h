/*
 * Named calls: those that libmcount.so records when told to, such as an interpreter's. The recorder
 * nests them among the thread's other calls, under the innermost one that outlives them.
 *
 * All of this is safe in any thread, leaves errno alone, and does nothing without a recorder. Both
 * sides come from one build, so this is no stable interface.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ftr_synthetic_kind {
	FTR_SYNTHETIC_PYTHON = 1, /* a function, in the module [python] */
	FTR_SYNTHETIC_IMPORT, /* likewise; the name is the whole of "import json" */
	FTR_SYNTHETIC_REGION, /* of <ftr.h>, in the module [regions] */
	FTR_SYNTHETIC_KINDS
};

/* Longer names and paths are cut short. */
#define FTR_MAX_SYNTHETIC_TEXT 4095

#pragma GCC visibility push(default)

/* Whether calls are being recorded. */
bool ftr_synthetic_active(void);

/*
 * Equal arguments give an equal site, in all processes and runs, so it stays valid after a fork.
 * The file may be NULL and the line 0. Returns 0 if there is no room or no recorder. It hashes the
 * text, so keep the result. Its time is not booked as the tracer's.
 */
uint32_t ftr_synthetic_site(const char *name, const char *file, uint32_t line,
			    enum ftr_synthetic_kind kind);

/*
 * Entering site 0 counts a lost call, and leaving it does nothing. Leaving ends the thread's
 * innermost open call of the site, and by inference the named calls within it. If there is none,
 * the trace shows the end of a call that began elsewhere, which does not count as a call.
 */
void ftr_synthetic_enter(uint32_t site);
void ftr_synthetic_leave(uint32_t site);

/*
 * While muted, the thread's hooks record nothing, so that the caller's own use of traced code stays
 * out of the trace. Calls must not span either change. A traced signal handler ends it early.
 */
void ftr_synthetic_mute(bool muted);

/* The recorder prints each different text once, and keeps it in the trace. */
void ftr_synthetic_warn(const char *text);

/* Books the thread's time since a reading of this clock as the tracer's. Best while muted. */
uint64_t ftr_synthetic_clock(void);
void ftr_synthetic_add_overhead(uint64_t start);

/*
 * The runtime measures what entering and leaving cost. This adds what the caller spends on so many
 * calls besides, in that clock's ticks: in all, and between the two. Best before the first site.
 */
void ftr_synthetic_add_cost(uint32_t whole, uint32_t inside, uint32_t calls);

#pragma GCC visibility pop
