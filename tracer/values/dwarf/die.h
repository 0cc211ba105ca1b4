/* Short ways to ask about a DWARF entry. They look through its origin and its specification. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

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

/* The name is empty if the entry has none. */
static inline const char *die_name(Dwarf_Die *die)
{
	return dwarf_diename(die) ?: "";
}

static inline bool tag_is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}
