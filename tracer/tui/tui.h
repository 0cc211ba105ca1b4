/* The terminal UI: its keys, and the way from page to page and back. */
#pragma once

#include "analysis/source/listings.h"

/*
 * Runs until the user quits, between messages_begin and messages_end. It starts with the tree under
 * the function, if that is not NULL. It has colours if the output does. Fails if it has nothing to
 * show.
 */
bool tui_run(const struct selection *selection, const char *function, const source_map *maps);
