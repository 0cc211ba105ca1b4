/* Finds the value that a spec names, with the help of the function's signature if that is known. */
#pragma once

#include "values/abi/signature.h"
#include "values/capture.h"
#include "values/spec.h"

struct type_reader;

void add_specified(struct capture_builder *builder, const struct value_spec *spec,
		   const struct signature *signature);

/*
 * Several patterns may match one function, so its specs may name a value twice. Returns the spec to
 * show in place of the one at the index, or NULL if an earlier spec has shown that value.
 */
const struct value_spec *spec_to_show(const struct value_spec *const *specs, size_t count,
				      size_t index);

/* Whether the spec says how to show its value. */
bool spec_has_format(const struct value_spec *spec);
