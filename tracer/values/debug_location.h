/* Where DWARF says that a parameter is at its function's first instruction. */
#pragma once

#include "values/debug_index.h"
#include "values/place.h"
#include "values/type.h"

enum whereabouts {
	LOCATION_MISSING, /* the parameter is unused, dropped or split up */
	LOCATION_LATER, /* the parameter has a location only after the prologue */
	LOCATION_CONSTANT,
	LOCATION_FOUND,
};

/* Whether the function is given the parameter itself, or its address. */
enum holding {
	HELD_SOMEHOW,
	HELD_DIRECTLY,
	HELD_BY_ADDRESS,
};

struct location {
	enum whereabouts whereabouts;
	enum holding holding;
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
