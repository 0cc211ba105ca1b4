/*
 * Return stubs. A site with no exit hook has its stub's address put in the return slot; the stub
 * records the return and jumps to the site's caller. No per-thread state is involved, so the frame
 * may be unwound, abandoned, copied or moved to another thread.
 *
 * A stub is "call return_hook; jmp *caller"; on x86-64 it can also call the function, so that the
 * CPU predicts both returns (see ftr/x86_64_hook.h). A shadow stack of real return addresses would
 * break coroutines and unwinders. A slot that holds a stub already means a tail call: the slot is
 * left alone, and one exit ends the chain. Where the slot is in doubt, a hardware shadow stack is
 * active or other code reads the stack, the slot is left too, and the exit is inferred.
 */
#pragma once

#include <stdint.h>

#include "site/site.h"

/*
 * Returns the stub of local_sites[index], ready to run; or 0 if other code reads that caller's
 * return addresses, which must then stay as they are.
 */
uintptr_t stub_prepare(uint32_t index, uintptr_t caller);

/* The site whose stub holds the address, or NULL. */
const struct site *stub_site(uintptr_t address);

/* Where a return to the address ends up. */
static inline uintptr_t stub_destination(uintptr_t address)
{
	const struct site *site = stub_site(address);

	return site ? site->caller : address;
}
