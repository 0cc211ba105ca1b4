/* Turns DWARF's types into ours, each once. They live in the pool; none is ever NULL. */
#pragma once

#include "base/map.h"
#include "values/debug_index.h"
#include "values/pool.h"
#include "values/type.h"

/* The first two are for the caller to set, and the rest begins as zero. */
struct type_reader {
	struct pool *pool;
	struct debug_index *index;
	struct map numbers; /* entries' addresses, to types from 1 */
	VECTOR(const struct type *) types;
	unsigned depth;
};

void type_reader_deinit(struct type_reader *reader);

/* The type of a parameter or a field, or what a function returns. */
const struct type *read_type_of(struct type_reader *reader, Dwarf_Die *die);

const struct type *read_pointee(struct type_reader *reader, const struct type *pointer);
