/* Where DWARF says that a parameter is at its function's first instruction. */
#pragma once

#include "values/dwarf/debug_index.h"
#include "values/types/place.h"
#include "values/types/type.h"

enum location_status {
	LOCATION_MISSING, /* the parameter is unused, dropped or split up */
	LOCATION_LATER, /* the parameter has a location only after the prologue */
	LOCATION_CONSTANT,
	LOCATION_FOUND,
};

/* Whether the function is given the parameter itself, or its address. */
enum indirection {
	INDIRECTION_UNKNOWN,
	INDIRECTION_NONE,
	INDIRECTION_POINTER,
};

struct location {
	enum location_status status;
	enum indirection indirection;
	struct place place; /* it may lack some pieces */
	bool is_for_entry; /* the location is for the entry, and not one for the whole function */
	/*
	 * For LOCATION_LATER: the parameter may lie this far above the base register after the
	 * prologue; or 0.
	 */
	uint64_t above_base;
	uint8_t base;
};

struct location locate_parameter(struct debug_function *function, Dwarf_Die *parameter,
				 const struct type *type, bool is_llvm);

/* Whether all parameters of the unit's functions live in memory, which no optimiser would allow. */
bool is_unoptimised_unit(Dwarf_Die *unit);
