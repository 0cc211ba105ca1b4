/*
 * Tracing that has been turned off from outside, or by the program. The entry hooks and the __cyg
 * exit hook then return at their first test. Stubs go on recording, so the recorder knows which of
 * the calls that were open are still open. All of this is safe in any thread or signal handler.
 */
#pragma once

#include <ftr/toggles.h>

#pragma GCC visibility push(hidden)

/* The segment's first page, mapped again where a hook needs no register to read it; or zeroes. */
extern union dormant_page {
	_Alignas(FTR_LARGEST_PAGE) char bytes[FTR_LARGEST_PAGE];
	uint32_t words[FTR_PAGE / sizeof(uint32_t)];
} dormant_page;

/* Once the segment is attached. If this fails, hooks record and the recorder drops their events. */
void dormant_init(struct ftr_shared *segment);

static inline bool dormant_now(void)
{
	const uint32_t *turns =
		&dormant_page.words[offsetof(struct ftr_shared, toggles) / sizeof(uint32_t)];

	return ftr_is_off_after(__atomic_load_n(turns, __ATOMIC_RELAXED));
}

/* Acts at once, on all threads and processes. Does nothing without a recorder. */
void dormant_set_tracing(bool on);

#pragma GCC visibility pop
