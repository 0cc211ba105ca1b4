/*
 * Printers for the types of libstdc++ and libc++. They go by the names of members, so a layout that
 * is not known gets no printer, and is shown field by field.
 */
#pragma once

#include "values/dwarf/debug_types.h"

extern const struct type libstdcxx_string;

/*
 * Returns NULL unless the entry is std::string. clang only declares that type, since the library
 * has the definition.
 */
const struct type *std_string_type(Dwarf_Die *die);

/* Returns NULL if the type has no printer. */
const struct printer *cpp_printer(struct type_reader *reader, const char *name,
				  const struct type *type);

/*
 * Finds the least deeply nested member with this name, with its offset in the whole type. The name
 * may have one more trailing underscore, since libc++ has added one to many.
 */
bool find_member(const struct type *type, const char *name, struct field *member);

/* Whether a member has a name of the kind that C++ reserves for its library. */
bool is_library_member(const char *name);

/*
 * Whether a value's address tells more than its fields, because they are unknown or are a library's
 * own.
 */
bool is_opaque(const struct type *type);
