/* Turns DWARF's types into ours, each once. */
#pragma once

#include "values/type.h"

struct type_reader;

static inline const struct type *read_pointee(struct type_reader *reader,
					      const struct type *pointer)
{
	static const struct type unknown;

	return &unknown;
}
