/* This process's mappings, as the kernel lists them. Safe in hooks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maps_entry {
	uintptr_t start, end;
	uint64_t device, inode; /* of the file, even one that has no name any more; or 0 */
};

/* Calls visit for each, upwards, while that returns true. False if they cannot be listed. */
bool maps_each(bool (*visit)(const struct maps_entry *entry, void *context), void *context);
