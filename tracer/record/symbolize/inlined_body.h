/* Follows the code of one inlined call, from its __cyg entry hook to its exit hooks. */
#pragma once

#include "symbols/coverage.h"

/*
 * Whether every way from the address that the entry hook returns to leads to an exit hook, with no
 * loop. If so, it has appended the addresses that those hooks return to. Code that is large or not
 * understood counts as having a loop.
 */
bool inlined_body_is_straight(struct hook_finder *finder, const struct symtab *symtab,
			      uint64_t start, address_list *exits);
