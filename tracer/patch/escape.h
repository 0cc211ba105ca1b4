/* Following a function's address from the instruction that loads it into a register. */
#pragma once

#include "symbols/decoder.h"
#include "symbols/unwind.h"

/* True if the value is surely never stored, passed on or compared, so another would do as well. */
bool is_only_called(struct decoder *decoder, const struct unwind_table *unwind,
		    const struct instruction *load);
