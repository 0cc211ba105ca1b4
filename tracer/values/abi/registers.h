/*
 * Finds what machine code does with registers and the stack. Sets of registers are like an
 * instruction's reads and writes.
 */
#pragma once

#include "symbols/coverage.h"

/* How many bytes of landing pads, nops and a call of __fentry__ the function begins with. */
unsigned entry_padding_of(struct decoder *decoder, const struct binary *binary,
			  const struct symbol *symbol, uint64_t hook_call);

/*
 * The greatest distance that the unwind tables put between the base register and the first stack
 * argument.
 */
uint64_t deepest_frame(const struct binary *binary, const struct symbol *symbol, uint8_t base);

/* Whether some instruction surely names one of these bytes of the stack arguments. */
bool touches_arguments(struct decoder *decoder, const struct binary *binary,
		       const struct symbol *symbol, uint64_t offset, uint64_t size);

/*
 * Those of the registers whose values at the address some path surely reads. A call at hook_call is
 * ignored.
 */
uint64_t read_from(struct decoder *decoder, const struct binary *binary, uint64_t address,
		   uint64_t hook_call, uint64_t registers);

/*
 * Gives a bit for each of the first 64 bytes behind a pointer argument that the function is seen to
 * touch. Returns false if the pointer goes where it cannot be followed, such as to another
 * function.
 */
bool bytes_touched(struct decoder *decoder, const struct binary *binary,
		   const struct symbol *symbol, uint64_t hook_call, uint8_t pointer,
		   uint64_t *bytes);

/* The registers that the function or its callees may write. A call at hook_call is ignored. */
uint64_t written_by(struct decoder *decoder, const struct binary *binary,
		    const struct symbol *symbol, uint64_t hook_call);
