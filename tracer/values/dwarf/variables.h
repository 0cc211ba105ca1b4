/*
 * The global and static variables of one ELF file, by address. It keeps no reference to the file.
 */
#pragma once

#include "symbols/binary.h"

struct variables;

struct variables *variables_create(struct binary *binary);
void variables_destroy(struct variables *variables);

/*
 * The name of the variable that covers the address, as its programmer wrote it, or NULL. Also gives
 * the offset into the variable. The name is valid until variables_destroy(). For one thread.
 */
const char *variables_find(struct variables *variables, uint64_t address, uint64_t *offset);
