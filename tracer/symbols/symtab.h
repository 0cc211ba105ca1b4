/* The functions of one ELF file, by address. It keeps no reference to the file. */
#pragma once

#include "base/bytes.h"
#include "symbols/binary.h"

#define RANK_LOCAL (1U << 24)

struct symbol {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* offset in symtab.strings */
	uint32_t unit; /* the offset of a static function's source file */
	uint32_t rank; /* of the names at one address, the function takes the one of lowest rank */
	uint32_t aliases; /* index in symtab.aliases */
	/*
	 * How many of the aliases, from the first, may be functions that the linker folded into
	 * this one.
	 */
	uint16_t peers;
	bool is_synonym; /* its name is weak or an ifunc's, so it was meant to stand for another */
};

/* Arm64's $x and $d: from here on there are instructions, or data. */
struct mapping_symbol {
	uint64_t address;
	bool is_data;
};

/* All zero is empty. */
struct symtab {
	VECTOR(struct symbol) symbols;
	byte_buffer strings;
	VECTOR(char *) aliases; /* lists of names, each ended by NULL */
	VECTOR(struct mapping_symbol) mappings; /* by address */
	size_t source_files; /* how many the symbol table names, apart from start-up code */
	bool stripped; /* most functions are known only from unwind tables, without names */
};

void symtab_init(struct symtab *symtab, struct binary *binary);
void symtab_deinit(struct symtab *symtab);

/* The function that covers the address, or NULL. */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);

/* Whether the file says that data lies here, among its code. */
bool symtab_is_data(const struct symtab *symtab, uint64_t address);

/* The first function with this name, not counting aliases, or NULL. This is a linear search. */
const struct symbol *symtab_lookup(const struct symtab *symtab, const char *name);

/* Whether the function at the address is an ifunc's resolver. This is a linear search. */
bool is_resolver(const struct binary *binary, uint64_t address);

/* Whether a file that a symbol table names is the programmer's, and not the toolchain's. */
bool unit_is_source(const char *name);

static inline bool symbol_is_global(const struct symbol *symbol)
{
	return symbol->rank < RANK_LOCAL;
}

/* A symbol's name, and its unit, may be empty. */
static inline const char *symbol_name(const struct symtab *symtab, const struct symbol *symbol)
{
	return (const char *)symtab->strings.items + symbol->name;
}

/*
 * The function's other names, with that of any ifunc which may choose it. The list ends with NULL.
 */
static inline char **symbol_aliases(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab->aliases.items + symbol->aliases;
}

static inline const char *symbol_unit(const struct symtab *symtab, const struct symbol *symbol)
{
	return (const char *)symtab->strings.items + symbol->unit;
}
