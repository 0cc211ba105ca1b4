/*
 * What DWARF says of an address: its source line, and the functions that it is in, through any
 * inlining. A unit is read when it is first asked about. For one thread. All results are valid
 * until scopes_deinit, and equal paths are equal pointers.
 */
#pragma once

#include "base/map.h"
#include "symbols/binary.h"
#include "symbols/pattern.h"

/*
 * All zero is unknown. A line of 0 in a known file is code that the compiler attributes to no line.
 */
struct source_location {
	const char *file;
	uint32_t line;
};

/* A function's own code, or an inlined copy of it. */
struct scope {
	Dwarf_Die die;
	const struct scope *outer; /* the scope that it is inlined in, or NULL */
	struct scope_unit *unit;
};

struct scopes {
	VECTOR(struct scope_unit) units;
	VECTOR(struct scope_span) spans; /* of the units */
	VECTOR(char *) paths;
	struct map path_numbers; /* by hash */
	struct map name_numbers; /* by the address of libdw's name */
};

/* There are no scopes if the file has no debug information. They must not outlive the binary. */
void scopes_init(struct scopes *scopes, struct binary *binary);
void scopes_deinit(struct scopes *scopes);

/* The innermost scope at the address, or NULL. */
const struct scope *scope_at(struct scopes *scopes, uint64_t address);

/* The source line within the innermost scope. */
struct source_location source_location_at(struct scopes *scopes, uint64_t address);

/* The linkage name, or else the name, or an empty string. */
const char *scope_symbol(const struct scope *scope);

/* Where the function is defined, and where the outer scope calls it. */
struct source_location scope_definition(struct scopes *scopes, const struct scope *scope);
struct source_location scope_call(struct scopes *scopes, const struct scope *scope);

/* This is called for each range of a copy's code. */
typedef void copy_found(void *context, const struct scope *copy, uint64_t start, uint64_t end);

/*
 * Finds the inlined copies of the functions that match, in the units that hold the addresses; or
 * in all units, if addresses is NULL.
 */
void scopes_find_copies(struct scopes *scopes, const struct pattern *pattern,
			const uint64_t *addresses, size_t count, copy_found *found, void *context);
