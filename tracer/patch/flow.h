/*
 * Finds everywhere that control can go in a file's code, other than on to the next instruction.
 * Where in doubt it errs towards "can": bytes that cannot be decoded are read as jumps at every
 * offset.
 */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"

enum function_trait {
	TRAIT_UNDECODED = 1 << 0,
	TRAIT_LOOPS_TO_START = 1 << 1,
	TRAIT_COMPUTES_LABELS = 1 << 2, /* its indirect jumps may go anywhere inside it */
	TRAIT_JUMPS_INTO_OTHERS = 1 << 3,
	TRAIT_CALLED = 1 << 4, /* directly */
	/* It and a caller share registers that a patch would change. */
	TRAIT_SHARES_SCRATCH = 1 << 5,
	TRAIT_POINTED_AT = 1 << 6, /* code or data holds its address */
	TRAIT_JUMPED_TO = 1 << 7, /* from elsewhere, directly or through a table */
	TRAIT_BRANCHED_TO = 1 << 8, /* from elsewhere, on a condition or by a throw */
	TRAIT_INTERLOCKED = 1 << 9, /* a direct jump joins it to the middle of another function */
};

struct plt_section {
	uint64_t start, size;
};

struct flow {
	uint64_t start, size; /* of the code */
	uint8_t *targets; /* a bit for each byte of the code */
	uint16_t *traits; /* by symbol */
	size_t targets_size, traits_size; /* in bytes */
	uint64_t entry_point, init, fini;
	VECTOR(struct plt_section) plts;
	uint64_t got_start, got_end;
};

/* The targets and the traits are empty until flow_scan, which decodes the whole file. */
void flow_init(struct flow *flow, const struct binary *binary, const struct symtab *symtab);
void flow_scan(struct flow *flow, const struct binary *binary, const struct symtab *symtab,
	       struct decoder *decoder);
void flow_deinit(struct flow *flow);

bool flow_reaches(const struct flow *flow, uint64_t address);

/* What an entry of the unwind tables is, if it has no symbol. */
enum nameless_kind {
	NAMELESS_FUNCTION,
	NAMELESS_UNSURE, /* only jumps lead to it, so it may be a function or a cold part */
	NAMELESS_OTHER, /* a cold part, a PLT, start-up code, or code that nothing leads to */
};

enum nameless_kind flow_classify(const struct flow *flow, const struct binary *binary,
				 const struct symtab *symtab, const struct symbol *symbol);

/*
 * If the symbol names a part that was split off from a function, as f.cold, the length of that
 * function's name; else 0.
 */
size_t split_part_stem(const char *name);
