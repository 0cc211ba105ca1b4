/*
 * Short ways to ask about a DWARF entry, and a walk over the entries that describe code. An entry
 * has the attributes of its abstract origin and of its specification too.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"
#include "symbols/pattern.h"

#define die_each_child(child, parent)                                            \
	for (Dwarf_Die child##_die,                                              \
	     *(child) = dwarf_child(parent, &child##_die) ? NULL : &child##_die; \
	     (child); (child) = dwarf_siblingof(child, child) ? NULL : (child))

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? otherwise :
										      value;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool value;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &value) && value;
}

/* Follows a reference. The target may be the same object as the entry. */
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

/* Returns NULL if the entry lacks the attribute. */
static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The name is empty if the entry has none. */
static inline const char *die_name(Dwarf_Die *die)
{
	return dwarf_diename(die) ?: "";
}

static inline bool tag_is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool tag_is_namespace(int tag);

/* The linkage name, or else the name, or an empty string. It is valid as long as the binary. */
const char *die_symbol(Dwarf_Die *function);

/*
 * The pattern's module is ignored. Matching may need demangling, so the answers for one pattern are
 * cached in a map, which starts empty and is the caller's to deinit.
 */
bool die_matches(const struct pattern *pattern, struct map *cache, Dwarf_Die *function);

/* outer is what the visitor returned for the entry around this one, or 0. */
typedef uint32_t die_visitor(void *context, Dwarf_Die *die, bool is_inlined, uint32_t outer);

/* Visits each function and inlined copy in a unit, the outer before the inner. */
void dies_walk(const Dwarf_Die *unit, die_visitor *visit, void *context);
