/* Where a function's prologue has moved its arguments by the time that the entry hook runs. */
#pragma once

#include "base/memory.h"
#include "values/types/place.h"

/* Some bytes that a register held at the entry, and where they are now. */
struct copy {
	uint8_t source, start, size;
	struct place place;
};

struct prologue {
	uint64_t clobbered; /* registers that may have changed */
	/* Those registers have surely changed, so not even one that the user has named is shown. */
	bool is_exact;
	VECTOR(struct copy) copies;
	const char *caveat; /* the caveat for a value that is gone */

	/* Unless loses_stack is set, the stack arguments lie at this offset from this source. */
	bool loses_stack;
	uint8_t stack_source;
	int32_t stack_offset;
};

static inline void prologue_deinit(struct prologue *prologue)
{
	vector_deinit(&prologue->copies);
}

/* Where the hook finds the first size bytes of what was in this place at the entry. */
struct place prologue_follow(const struct prologue *prologue, struct place place, unsigned size);

static inline bool prologue_keeps(const struct prologue *prologue, struct place place,
				  unsigned size)
{
	place = prologue_follow(prologue, place, size);
	return place_is_known(&place);
}
