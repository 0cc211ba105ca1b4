/*
 * A call below hidden calls is shown as its nearest shown caller's, so the line that matters is the
 * one where that caller made the first of the hidden calls. Such a pair gets a site of its own.
 */
#pragma once

#include "analysis/read/selection.h"

/* Adds those sites to the trace, to the names and to the filter's setup. */
void add_detours(struct selection *selection);
