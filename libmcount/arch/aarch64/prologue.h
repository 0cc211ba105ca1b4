/*
 * Reads the prologue before a call of _mcount. A return reveals only the stack pointer that the
 * function was entered with, and a signature is made with that pointer too. But the hook sees only
 * the frame record, which gcc puts at the far end of the frame. Unwind tables would give the
 * distance, but may be absent.
 *
 * Patches and thunks need none of this: they run before the prologue, and replace x30 itself.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Gives the site's frame (see arch_layout.h). Returns false if any instruction is not understood.
 */
bool prologue_read(uintptr_t hook, uintptr_t code_start, uint32_t *frame);
