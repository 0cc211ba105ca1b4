/* What machine code does with registers and the stack. Sets are as in an instruction's reads. */
#pragma once

#include "symbols/coverage.h"

/* How many bytes of landing pads, nops and a call of __fentry__ the function begins with. */
unsigned lead_in_of(struct decoder *decoder, const struct binary *binary,
		    const struct symbol *symbol, uint64_t hook_call);

/* The farthest that unwind tables put the first stack argument above the base register. */
uint64_t deepest_frame(const struct binary *binary, const struct symbol *symbol, uint8_t base);

/* Whether some instruction surely names one of these bytes of the stack arguments. */
bool touches_arguments(struct decoder *decoder, const struct binary *binary,
		       const struct symbol *symbol, uint64_t offset, uint64_t size);

/* Those whose values at the address some path surely reads. A call at hook_call is passed over. */
uint64_t read_from(struct decoder *decoder, const struct binary *binary, uint64_t address,
		   uint64_t hook_call, uint64_t registers);

/*
 * A bit for each of the first 64 bytes behind a pointer argument that the function is seen to
 * touch. False if the pointer goes where it cannot be followed, such as to another function.
 */
bool bytes_touched(struct decoder *decoder, const struct binary *binary,
		   const struct symbol *symbol, uint64_t hook_call, uint8_t pointer,
		   uint64_t *bytes);

/* Those that the function may write, or whatever it calls but at hook_call. */
uint64_t written_by(struct decoder *decoder, const struct binary *binary,
		    const struct symbol *symbol, uint64_t hook_call);
