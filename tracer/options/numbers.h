/* The numbers that options take, beyond the plain counts of options.h. */
#pragma once

#include "options/options.h"

/* As parse_positive, for all of the text. The limit is at most UINT32_MAX. */
bool parse_positive32(const char *option, const char *text, uint64_t limit, uint32_t *value);

option_setter set_runs; /* uint32_t, from 1 */
option_setter set_warmups; /* the same type, from 0 */
option_setter set_size; /* uint64_t: the bytes of a trace or a ring, as in "1.5GB" */

/* Each reads "10" or "10%" into a double. */
option_setter set_percent; /* 10; it may be from 0% to 100% */
option_setter set_fraction; /* 0.1; from 0% up */
option_setter set_share; /* 0.1; a budget, so above 0% */
