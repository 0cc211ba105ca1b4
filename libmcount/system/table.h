/*
 * Room for the runtime's large variables and for the code that it writes. It lies, with the stubs
 * and the sites, in a read-only segment that is made writable piece by piece. So a conservative
 * garbage collector does not scan it for pointers, and only the part in use counts against
 * RLIMIT_DATA. All of this is safe in hooks.
 *
 * Code is written elsewhere and then moved into place, so no page is writable and executable at
 * once. Under a low limit on address space, a second build of the library with fewer sites is
 * preloaded. Unmapping a part of this one would not do: an unwinder would take whatever was loaded
 * there for stubs.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a variable that is set to zero when the runtime leaves a session, ready for another. */
#define PER_SESSION __attribute__((section("ftr_session")))

/* Zeroed memory that is never freed, or NULL. */
void *table_take(size_t size);

/* Makes part of one of the arrays that asm_common.h defines writable. */
bool table_open(void *start, size_t size);

/* The same, unless the flag says that it has been done. */
bool table_open_once(void *start, size_t size, bool *is_open);

#define TABLE_BATCH 4096

/* Opens the batch that holds one item of an array. There is a flag for each batch. */
static inline bool table_open_item(void *items, size_t item_size, size_t index, bool *are_open)
{
	const size_t batch = index / TABLE_BATCH, size = TABLE_BATCH * item_size;

	return table_open_once((char *)items + batch * size, size, &are_open[batch]);
}

/* Takes the next index, from 1. Returns 0 once they have run out. */
uint32_t table_take_index(uint32_t *last, uint32_t limit);

/* Puts an entry, whose link is next, at the head of a list that other threads may be reading. */
void table_link(uint32_t *head, uint32_t *next, uint32_t entry);

/*
 * Fills whole pages of those arrays with pieces of code, each of which is written for its own
 * address. Returns false if the system refuses to make them executable.
 */
bool table_install_code(uint8_t *pages, size_t size, size_t piece,
			void (*write)(uint8_t *code, uintptr_t address));
