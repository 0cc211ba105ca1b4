/* What ftr says of how far a trace's times can be trusted. */
#pragma once

#include "analysis/overhead/overhead.h"

/*
 * The first sentence fits a line of a heading, and any others add to it. The overhead must be
 * known. The caller frees the list of words, which are not safe to print.
 */
char **overhead_sentences(const struct selection *selection, const struct overhead *overhead);
