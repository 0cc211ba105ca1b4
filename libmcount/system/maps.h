/* This process's mappings, as the kernel lists them. Safe in hooks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maps_entry {
	uintptr_t start, end;
	bool is_writable;
	/* These identify the file, even one that has been deleted; or are 0. */
	uint64_t device, inode;
};

/*
 * Calls visit for each mapping in order of address, while visit returns true. Returns false if the
 * mappings cannot be listed.
 */
bool maps_each(bool (*visit)(const struct maps_entry *entry, void *context), void *context);
