/*
 * The machine code of one source function in one file: its own symbol, its clones and cold parts,
 * the instances of a template, and the copies that were inlined elsewhere.
 */
#pragma once

#include "analysis/source/images.h"
#include "analysis/read/names.h"

struct body_part {
	uint64_t start, end;
	const char *host; /* the symbol that it lies in; may be empty */
	bool is_inlined;
};

/* It must not outlive the images. */
struct body {
	uint64_t module;
	struct image *image;
	char *name; /* demangled simply, with no clone's suffix; not safe to print */
	struct place definition; /* unknown without debug information */
	const char *unit; /* then this tells static namesakes apart */
	VECTOR(struct body_part) parts; /* by address, and disjoint */
};

typedef VECTOR(struct body) body_list;

/*
 * Adds the functions of that name, symbol or label. Inlined copies are looked for in the units that
 * the trace has been in, and in the rest only if there is nothing else. Fails if there is no such
 * function, or if its file cannot be used.
 */
bool bodies_find(body_list *bodies, struct images *images, const struct names *names,
		 const char *name);

/* Adds the one that a function of the trace is part of, if its file can be used. */
void bodies_add(body_list *bodies, struct images *images, const struct trace_function *function);

void body_deinit(struct body *body);

/* NULL if the address is not in the body. */
const struct body_part *body_part_at(const struct body *body, uint64_t module, uint64_t address);

/* Whether the function is the body's own, or a clone: not just one that it is inlined in. */
bool body_has_function(const struct body *body, const struct trace_function *function);

/* Whether the scope is a copy of the body's function. */
bool body_has_scope(const struct body *body, const struct scope *scope);

typedef VECTOR(const char *) symbol_list;

/* The symbols that it is inlined in, or else its own: each once, sorted. The caller frees it. */
symbol_list body_hosts(const struct body *body, bool inlined);
