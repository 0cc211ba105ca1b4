/*
 * The machine code of one source function in one file: its own symbol, its clones and cold parts,
 * the instances of a template, and the copies that were inlined elsewhere.
 */
#pragma once

#include "analysis/read/names.h"
#include "analysis/source/images.h"

struct code_range {
	uint64_t start, end;
	const char *host; /* the symbol that the range lies in; may be empty */
	bool is_inlined;
};

/* The code must not outlive the images. */
struct function_code {
	uint64_t module;
	struct image *image;
	char *name; /* demangled simply, with no clone's suffix; not safe to print */
	struct source_location definition; /* unknown without debug information */
	const char *unit; /* without debug information, this tells static namesakes apart */
	VECTOR(struct code_range) ranges; /* by address, and disjoint */
};

typedef VECTOR(struct function_code) code_list;

/*
 * Adds the code of the functions with that name, symbol or label. Inlined copies are looked for in
 * the units that the trace has been in, and in the other units only if there is nothing else. Fails
 * if there is no such function, or if its file cannot be used.
 */
bool code_list_find(code_list *codes, struct images *images, const struct names *names,
		    const char *name);

/* Adds the code that a function of the trace is part of, if its file can be used. */
void code_list_add(code_list *codes, struct images *images, const struct trace_function *function);

void function_code_deinit(struct function_code *code);

/* The range that holds the address, or NULL. */
const struct code_range *code_range_at(const struct function_code *code, uint64_t module,
				       uint64_t address);

/*
 * Whether the function is this code's own or a clone of it, and not just one that it is inlined in.
 */
bool function_code_has_function(const struct function_code *code,
				const struct trace_function *function);

/* Whether the scope is a copy of this code's function. */
bool function_code_has_scope(const struct function_code *code, const struct scope *scope);

typedef VECTOR(const char *) symbol_list;

/*
 * The symbols that the code is inlined in, or else its own symbols. They are sorted and distinct,
 * and the caller frees the list.
 */
symbol_list function_code_hosts(const struct function_code *code, bool inlined);
