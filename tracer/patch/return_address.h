/*
 * Finds the functions that use their own return address, and would see a stub's if they were
 * patched.
 */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"

struct return_readers {
	const struct binary *binary;
	const struct symtab *symtab;
	struct decoder *decoder;
	uint8_t *verdicts; /* by symbol; zero to begin with */
};

/* This is also true if the function jumps to such a function, or to such a part of itself. */
bool reads_return_address(struct return_readers *readers, const struct symbol *symbol);
