/*
 * Optimisers keep to the ABI only for functions that other files can call, and not always then. So
 * each place that the ABI gives is made unknown unless DWARF or the machine code confirms it.
 */
#pragma once

#include "values/dwarf/debug_location.h"
#include "values/dwarf/debug_signature.h"

struct evidence {
	const struct traced_function *code;
	struct debug_function function;
	struct signature *signature;
	VECTOR(struct location) locations; /* one for each parameter */
	VECTOR(Dwarf_Die) declarations; /* one for each parameter */
	uint64_t contested; /* registers that may hold a parameter whose location was rejected */
	bool is_clone, is_llvm, is_rust;
	bool omits_stores; /* callers may leave out stores that the function would never read */
	bool is_debug_rust; /* the function is Rust, and not optimised */
	bool may_return_as_c; /* C would return in registers what Rust returns in memory */
	/* The code takes its arguments from other registers than the layout says. */
	bool is_refuted;
	struct dialect dialect;
};

/* The signature must have been laid out. */
void weigh_evidence(struct evidence *evidence);

/* Those of the given registers whose values at the entry the function surely reads. */
uint64_t read_at_entry(const struct evidence *evidence, uint64_t registers);
