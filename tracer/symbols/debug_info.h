/* A binary's DWARF, wherever it is stored, and the reason if it cannot be read. */
#pragma once

#include "symbols/binary.h"

/*
 * Returns NULL if there is no DWARF. The bias is what to add to its addresses. The result is valid
 * as long as the binary.
 */
Dwarf *debug_info_of(struct binary *binary, Dwarf_Addr *bias);

/*
 * Why debug information that was made for the binary cannot be read, in whole or in part: a clause
 * that names the file and the remedy. Returns NULL if all of it can be read, or if there is no sign
 * that any was made, so that "build with -g" is the advice. The text is valid as long as the
 * binary.
 */
const char *debug_info_obstacle(struct binary *binary);

/* The bytes of a section such as "debug_line", decompressed; or none. */
struct cursor debug_info_section(Dwarf *dwarf, const char *name);

/* Only binary_destroy calls this. */
void debug_info_destroy(struct debug_info *info);
