/*
 * The runtime's side of <ftr/toggles.h>. While tracing is off, the entry hooks and the __cyg exit
 * hook return at their first test. Return stubs go on recording, so the recorder knows which of the
 * calls that were open are still open. All of this is safe in any thread or signal handler.
 */
#pragma once

#include <ftr/toggles.h>

#pragma GCC visibility push(hidden)

/*
 * The segment's first page, mapped again at a fixed place, so that a hook needs no register to read
 * the count of toggles. It stays all zero if the hooks must run while tracing is off.
 */
extern union toggle_page {
	_Alignas(FTR_LARGEST_PAGE) char bytes[FTR_LARGEST_PAGE];
	uint32_t words[FTR_PAGE / sizeof(uint32_t)];
} toggle_page;

/*
 * Maps that page, once the segment is attached. If the mapping fails, hooks record while tracing is
 * off, and the recorder drops their events.
 */
void toggle_init(struct ftr_shared *segment);

/* Puts a page of the process's own in its place, which says for good whether tracing is off. */
void toggle_unmap(bool leaves_off);

static inline bool toggle_is_off(void)
{
	const uint32_t *toggles =
		&toggle_page.words[offsetof(struct ftr_shared, toggles) / sizeof(uint32_t)];

	return ftr_is_off_after(__atomic_load_n(toggles, __ATOMIC_RELAXED));
}

/* Whether there have been toggles that the hooks cannot see. */
bool toggle_passes_hooks_by(void);

/* Acts at once, on all threads and processes. Does nothing without a recorder. */
void toggle_set_tracing(bool on);

#pragma GCC visibility pop
