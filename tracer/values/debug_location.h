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

struct location {
	enum whereabouts whereabouts;
	struct place place; /* which may lack some pieces */
	bool is_for_entry; /* and not the one location for the whole function */
	uint64_t above_rsp; /* after the prologue, if that is how a later one is given; or 0 */
};

struct location locate_parameter(struct debug_function *function, Dwarf_Die *parameter,
				 const struct type *type, bool is_llvm);
