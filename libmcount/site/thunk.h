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
	/* It records nothing: it is retired, or code that records its own calls defines its
	 * function. */
	bool is_hooked;
};

/* The thunks of one loaded file. All zero is empty. */
struct thunk_set {
	uint32_t next; /* the index of a free thunk, unless it is the first of a group */
	bool has_retired;
};

/* Returns NULL if there is no room, or if the system refuses to make code executable. */
struct thunk *thunk_add(struct thunk_set *set, uintptr_t slot);
uintptr_t thunk_entry(const struct thunk *thunk);
void thunk_drop_all(struct thunk_set *set);

/*
 * At the end of a session. A loop may keep a thunk's address in a register for ever, so each stays
 * with its slot for as long as the file is loaded.
 */
void thunk_retire_all(struct thunk_set *set);

/* The thunk for a slot of the GOT, or NULL. */
struct thunk *thunk_of_slot(uintptr_t slot);

/* The thunk whose code holds the address, or NULL. Safe in hooks. */
struct thunk *thunk_at(uintptr_t address);
