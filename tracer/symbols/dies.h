/* The entries of DWARF that describe code: functions, and the copies that were inlined in them. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/pattern.h"

bool tag_is_namespace(int tag);

/* The linkage name, or else the name, or an empty string. It is valid as long as the binary. */
const char *die_symbol(Dwarf_Die *function);

/* The pattern's module is ignored. */
bool die_matches(const struct pattern *pattern, Dwarf_Die *function);

/* outer is what the visitor returned for the entry around this one, or 0. */
typedef uint32_t die_visitor(void *context, Dwarf_Die *die, bool is_inlined, uint32_t outer);

/* Visits each function and inlined copy in a unit, the outer before the inner. */
void dies_walk(const Dwarf_Die *unit, die_visitor *visit, void *context);
