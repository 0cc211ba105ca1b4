/*
 * Finds DWARF entries: functions by address, and the definitions of declared types. Each unit is
 * indexed once, when it is first needed. .debug_aranges is of no use, since clang leaves it out.
 */
#pragma once

#include "symbols/binary.h"

struct debug_index;

/* For a file without debug information, the index finds nothing. */
struct debug_index *debug_index_create(struct binary *binary);
void debug_index_destroy(struct debug_index *index);

struct debug_function {
	Dwarf_Die die, unit;
	uint64_t entry; /* the function's address, as DWARF has it */
	/* The bytes at the entry that change nothing. The caller sets this. */
	unsigned entry_padding;
};

bool debug_index_function(struct debug_index *index, uint64_t address, const char *name,
			  struct debug_function *function);

/* Returns false if there is no definition, or if units disagree about it. */
bool debug_index_definition(struct debug_index *index, Dwarf_Die *declaration,
			    Dwarf_Die *definition);

/* The same for a name such as app::shape, which may be a typedef's. */
bool debug_index_type(struct debug_index *index, const char *name, Dwarf_Die *definition);

/* Finds the namespace, class or unit that holds the entry. This walks the unit. */
bool find_parent(Dwarf_Die *die, Dwarf_Die *parent);
