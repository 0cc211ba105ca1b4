/* The dynamic symbols of a loaded file, read without the loader. Safe in hooks. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct symbol_table {
	const ElfW(Dyn) *dynamic; /* or NULL */
	uintptr_t bias;
	const ElfW(Sym) *symbols;
	const char *strings;
	const uint32_t *gnu_hash, *hash;
};

void symbol_table_init(struct symbol_table *table, const ElfW(Dyn) *dynamic, uintptr_t bias);

/*
 * The value of a dynamic entry, as a number or as an address in memory; or 0 if there is no such
 * entry.
 */
uint64_t symbol_table_number(const struct symbol_table *table, int64_t tag);
uintptr_t symbol_table_address(const struct symbol_table *table, int64_t tag);

uint32_t symbol_table_hash(const char *name);

/* The file's own address for a symbol that it exports, of any version; or 0. */
uint64_t symbol_table_find(const struct symbol_table *table, const char *name, uint32_t hash);

/*
 * Returns false until the loader has relocated the runtime. An ifunc resolver can run before that.
 */
bool symbol_table_can_search(void);

/* False if the runtime was loaded after libc, so that the loader prefers libc's functions. */
bool symbol_table_is_interposed(void);

/*
 * Like dlsym with RTLD_NEXT from a preloaded library, for a plain function that libc defines; 0 in
 * a static program.
 */
uintptr_t symbol_table_find_next(const char *name);
