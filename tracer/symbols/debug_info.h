/* A binary's DWARF, wherever it is kept, and what stands in the way of reading it. */
#pragma once

#include "symbols/binary.h"

/* NULL if there is none. The bias is what to add to its addresses. Valid as long as the binary. */
Dwarf *debug_info_of(struct binary *binary, Dwarf_Addr *bias);

/*
 * Why debug information that was made for the binary cannot be read, in whole or in part: a clause
 * that names the file and the remedy. NULL if all can be read, or if there is no sign that any was
 * made, so that "build with -g" is the advice. Valid as long as the binary.
 */
const char *debug_info_obstacle(struct binary *binary);

/* The bytes of a section such as "debug_line", decompressed; or nothing. */
struct cursor debug_info_section(Dwarf *dwarf, const char *name);

/* For binary_destroy. */
void debug_info_destroy(struct debug_info *info);
