/* Reads a function's signature from DWARF. Any place that may be wrong is left unknown. */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"
#include "values/abi/signature.h"
#include "values/dwarf/debug_types.h"

struct traced_function {
	const struct binary *binary;
	struct decoder *decoder;
	const struct symbol *symbol;
	const char *name;
	uint64_t hook_call; /* the address of the function's call of its hook, or 0 */
};

/* Fills in a signature that is all zero. The signature stays unknown if DWARF has no types. */
void read_signature(struct type_reader *types, const struct traced_function *code,
		    struct signature *signature);
