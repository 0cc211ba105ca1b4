/* Cython's C functions, by the names that they have in its source. */
#pragma once

#include <stdbool.h>

/*
 * Returns a new string, as in "pandas._libs.lib.map_infer"; or NULL for any other symbol. Unless it
 * is simple, it also says which of that function's C functions this is.
 */
char *demangle_cython(const char *symbol, bool is_simple);
