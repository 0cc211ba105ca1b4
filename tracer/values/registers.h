/* What machine code does with registers and the stack. Sets are as in an instruction's reads. */
#pragma once

#include "symbols/coverage.h"

/* Those that may have changed by the time the function calls mcount or __fentry__. */
uint32_t written_before_hook(struct hook_finder *finder, const struct symbol *symbol,
			     const struct hook_use *use);

/* How many bytes of endbr64, nops and a call of __fentry__ the function begins with. */
unsigned lead_in_of(struct decoder *decoder, const struct binary *binary,
		    const struct symbol *symbol, uint64_t hook_call);

/* The farthest that unwind tables put the first stack argument above rsp. */
uint64_t deepest_frame(const struct binary *binary, const struct symbol *symbol);

/* Whether some instruction surely names one of these bytes of the stack arguments. */
bool touches_arguments(struct decoder *decoder, const struct binary *binary,
		       const struct symbol *symbol, uint64_t offset, uint64_t size);

/* Those whose values at the address some path surely reads. A call at hook_call is passed over. */
uint32_t read_from(struct decoder *decoder, const struct binary *binary, uint64_t address,
		   uint64_t hook_call, uint32_t registers);

bool may_write(struct decoder *decoder, const struct binary *binary, const struct symbol *symbol,
	       uint32_t registers);
