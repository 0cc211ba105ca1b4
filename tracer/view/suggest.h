/* The functions that fit a budget, as an option file for record's --opt-file. */
#pragma once

#include "analysis/read/selection.h"

/* The share is 0.1 for 10%. Fails, with nothing printed, if the trace allows no choice. */
bool print_suggestion(const struct selection *selection, double share);
