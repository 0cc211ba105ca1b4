/* The calls that were open when a process was killed. */
#pragma once

#include "analysis/read/selection.h"

/* Lines of printable text, which the caller frees; empty if no selected thread died in a call. */
char *describe_deaths(const struct selection *selection, size_t max_threads, size_t max_frames);
