/*
 * Views of the types of libstdc++ and libc++. They go by the names of members, so a layout that is
 * not known gets no view, and is shown field by field.
 */
#pragma once

#include "values/debug_types.h"

extern const struct type libstdcxx_string;

/* NULL unless the entry is std::string. clang only declares it, as the library has the definition.
 */
const struct type *std_string_type(Dwarf_Die *die);

/* NULL if it has none. */
const struct view *cpp_view(struct type_reader *reader, const char *name, const struct type *type);

/*
 * The least deeply nested member with this name, and its offset in the whole. The name may have one
 * more underscore, as libc++ has added one to many.
 */
bool find_member(const struct type *type, const char *name, struct field *member);

/* Whether a member has a name of the kind that C++ reserves for its library. */
bool is_library_member(const char *name);

/* Whether its address tells more than its fields, which are unknown or are a library's own. */
bool is_opaque(const struct type *type);
