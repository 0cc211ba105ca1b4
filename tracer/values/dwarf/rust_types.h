/* Rust's enums and tuples, and printers for the types of its standard library. */
#pragma once

#include "values/dwarf/debug_types.h"

extern const struct printer tuple_printer;
extern const struct printer never_printer; /* a choice with no variants */

/* The entry is a pointer type. A Box counts as a reference. */
bool is_rust_reference(Dwarf_Die *die);

/*
 * Completes a struct whose fields have been read. An enum becomes a union of its tag and variants.
 */
void read_rust_type(struct type_reader *reader, Dwarf_Die *die, struct type *type);
