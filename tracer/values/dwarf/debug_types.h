/*
 * Converts DWARF's types to struct type, each only once. Types live in the pool, and are never
 * NULL.
 */
#pragma once

#include "base/map.h"
#include "values/dwarf/debug_index.h"
#include "values/types/pool.h"
#include "values/types/type.h"

enum language {
	LANGUAGE_C,
	LANGUAGE_FORTRAN,
	LANGUAGE_RUST,
	LANGUAGE_OTHER,
};

/* The caller sets the first two members, and leaves the rest zero. */
struct type_reader {
	struct pool *pool;
	struct debug_index *index;
	struct map numbers; /* maps an entry's address to its position in types, from 1 */
	VECTOR(const struct type *) types;
	unsigned depth;
	bool has_lost_types; /* some entry refers to a type that cannot be read */
	/* These two describe the function whose types are being read. */
	enum language language;
	bool is_llvm;
	struct map unoptimised_units; /* maps a unit's address to 1 if it is optimised, or else 2 */
};

void type_reader_deinit(struct type_reader *reader);

/* The type of a parameter or a field, or the type that a function returns. */
const struct type *read_type_of(struct type_reader *reader, Dwarf_Die *die);

/* These copy into the pool. The name is NULL if the entry has none. */
const struct type *copy_type(struct type_reader *reader, struct type type);
const char *copy_name(struct type_reader *reader, Dwarf_Die *die);

/* Returns false if the member has no fixed place in the object, as with a virtual base. */
bool read_field(struct type_reader *reader, Dwarf_Die *member, struct field *field);

/* A struct, a class, a union or a typedef, by its name with any namespaces; or NULL. */
const struct type *read_named_type(struct type_reader *reader, const char *name);

const struct type *read_pointee(struct type_reader *reader, const struct type *pointer);
