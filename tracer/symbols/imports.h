/* What a file's dynamic relocations say: the GOT slots that the loader fills, and its pointers. */
#pragma once

#include "symbols/binary.h"

#define API_IMPORT "__argz_count" /* how <ftr.h> finds the runtime */

struct import {
	uint64_t slot;
	uint64_t relocation; /* the relocation's address, if only the PLT uses the slot; else 0 */
	uint64_t name_address;
	const char *name; /* lives as long as the binary */
};

typedef VECTOR(struct import) import_list;

/* The imports that are, or may be, functions. The caller frees the list. */
import_list imports_of(const struct binary *binary);

bool imports_name(const import_list *imports, const char *name);

/* Calls found for each address in the file that a relocation puts in memory. */
void relocated_pointers(const struct binary *binary, void (*found)(void *context, uint64_t address),
			void *context);

/* The address of the dynamic symbol that defines the name, or 0. */
uint64_t export_entry(const struct binary *binary, const char *name);

/* The address that it defines, or 0. */
uint64_t export_address(const struct binary *binary, const char *name);
