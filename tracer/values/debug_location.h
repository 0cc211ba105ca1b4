/* Where DWARF says that a parameter is at its function's first instruction. */
#pragma once

#include "values/debug_index.h"
#include "values/place.h"
#include "values/type.h"

enum whereabouts {
	LOCATION_MISSING, /* unused, dropped or taken apart */
	LOCATION_LATER, /* it has one, but only after the prologue */
	LOCATION_CONSTANT,
	LOCATION_FOUND,
};

/* Whether what the function is given is the parameter, or its address. */
enum holding {
	HELD_SOMEHOW,
	HELD_DIRECTLY,
	HELD_BY_ADDRESS,
};

struct location {
	enum whereabouts whereabouts;
	enum holding holding;
	struct place place; /* which may lack some pieces */
	bool is_for_entry; /* and not the one location for the whole function */
	/* A later one may lie this far above a register, once the prologue has run; or 0. */
	uint64_t above_base;
	uint8_t base;
};

struct location locate_parameter(struct debug_function *function, Dwarf_Die *parameter,
				 const struct type *type, bool is_llvm);

/* Whether all the parameters of the unit's functions live in memory, as no optimiser leaves them.
 */
bool is_unoptimised_unit(Dwarf_Die *unit);
