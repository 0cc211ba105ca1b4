/* Follows the value in a register through a function. */
#pragma once

#include "patch/patcher.h"

typedef VECTOR(struct instruction) instruction_list;

/*
 * The instructions that may use what the register holds at this address. Paths end at calls, and at
 * jumps through registers. The caller frees the list.
 */
instruction_list uses_from(const struct function_code *function, uint64_t address, uint8_t holder);

/* Whether an instruction surely uses what any of these registers holds at the address. */
bool is_any_live(const struct function_code *function, uint64_t address, uint32_t registers);
