/*
 * A library call is sent to a thunk, which calls the hook and then jumps to the call's target.
 * Thunks lie in the runtime's own image, so unwinders know them. Only one thread at a time may add
 * or drop thunks.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

struct thunk {
	uintptr_t target; /* the loader writes it, if the function is bound lazily */
	uintptr_t slot; /* in the GOT */
	ftr_address callee;
	bool entry_only;
	bool is_unresolved; /* nothing defined the function when its caller was loaded */
	bool is_hooked; /* the function has since been defined by code that records its own calls */
};

/* The thunks of one loaded file. All zero is empty. */
struct thunk_set {
	uint32_t next; /* the index of a free thunk, unless it is the first of a group */
};

/* Returns NULL if there is no room, or if the system refuses to make code executable. */
struct thunk *thunk_add(struct thunk_set *set);
uintptr_t thunk_entry(const struct thunk *thunk);
void thunk_drop_all(struct thunk_set *set);

/* The thunk whose code holds the address, or NULL. Safe in hooks. */
struct thunk *thunk_at(uintptr_t address);
