/* The option of annotate that other commands take too. */
#pragma once

#include "options/options.h"

extern const struct option_spec source_map_specs[]; /* source_map */
