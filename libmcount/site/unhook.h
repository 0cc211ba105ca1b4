/*
 * Takes a function's hook out of its code while other threads may be running it. The change is one
 * store that no instruction straddles, so a thread runs either the old code or the new. Safe in
 * hooks.
 */
#pragma once

#include <ftr/protocol.h>
#include <stdbool.h>

/*
 * Only a thread that is in this hook may call it, so that the code is surely still mapped. Returns
 * false if the hook stays.
 */
bool unhook(enum ftr_site_kind kind, uintptr_t hook);

/* From now on, the eight bytes at this address are left as they are. */
void unhook_spare(uintptr_t address);

/* Forgets the changes, once the recorder has taken them back. */
void unhook_reset(void);
