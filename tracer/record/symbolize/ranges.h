/* What lies where in an address space. A later range replaces what it overlaps. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct range {
	uint64_t start, end;
	uint64_t base; /* this and the owner are the caller's, and stay when a range is cut */
	uint32_t owner;
};

typedef VECTOR(struct range) range_list; /* in order */

void ranges_put(range_list *ranges, struct range range);

/* The last that starts at or before the address, or NULL. Valid until the next change. */
const struct range *ranges_before(const range_list *ranges, uint64_t address);

/* Likewise, the one that holds it. */
const struct range *ranges_find(const range_list *ranges, uint64_t address);
