/*
 * Optimisers keep the ABI only for functions that other files can call, and not always then. This
 * takes back each place that the ABI gives unless DWARF or the machine code bears it out.
 */
#pragma once

#include "values/debug_location.h"
#include "values/debug_signature.h"

struct reading {
	const struct function_code *code;
	struct debug_function function;
	struct signature *signature;
	VECTOR(struct location) locations; /* one for each parameter */
	VECTOR(Dwarf_Die) declarations; /* likewise */
	uint64_t contested; /* registers that may hold a parameter whose location was doubted */
	bool is_clone, is_llvm, is_rust;
	bool omits_stores; /* its callers may leave out those that it would never read */
	bool is_debug_rust; /* it is not optimised */
	bool may_return_as_c; /* in registers, where Rust's convention has a result in memory */
	bool is_refuted; /* the code takes its arguments from other registers than were laid out */
	struct dialect dialect;
};

/* For a signature that has been laid out. */
void weigh_evidence(struct reading *reading);

/* Those of the registers whose values at the entry the function surely reads. */
uint64_t read_at_entry(const struct reading *reading, uint64_t registers);

extern const char dropped_caveat[], foreign_caveat[];
