/* A function's signature from DWARF, with no place in it that may be wrong. */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"
#include "values/debug_types.h"
#include "values/signature.h"

struct function_code {
	const struct binary *binary;
	struct decoder *decoder;
	const struct symbol *symbol;
	const char *name;
	uint64_t hook_call; /* its address, or 0 */
};

/* Fills in a signature that is all zero. It stays unknown if there are no types. */
void read_signature(struct type_reader *types, const struct function_code *code,
		    struct signature *signature);
