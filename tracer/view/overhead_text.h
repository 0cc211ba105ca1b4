/* The one sentence that says how far a trace's times can be trusted. */
#pragma once

#include "analysis/overhead/overhead.h"

/* The overhead must be known. The caller frees the text, which is not safe to print. */
char *overhead_text(const struct selection *selection, const struct overhead *overhead);
