/*
 * Finds the entries of a DWARF unit that are functions with code, and only steps over the rest.
 * Most entries are types and declarations, and libdw takes several times as long to step over
 * those.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Returning false ends the walk. */
typedef bool function_visitor(void *context, Dwarf_Die *function);

/*
 * Visits the functions in a unit and its namespaces. Only a thorough walk, which is slower, is sure
 * to find those inside types and other functions too. Returns false if the visitor ended the walk.
 */
bool scan_functions(Dwarf_Die *unit, bool is_thorough, function_visitor *visit, void *context);
