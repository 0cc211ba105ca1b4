/*
 * What a function is known by from one build to the next: its name, and among namesakes its source
 * file and its module. Never its address or its line, so overloads that show one name are one.
 */
#pragma once

#include "analysis/read/names.h"
#include "base/map.h"

struct identity {
	char *name; /* without the suffix of a clone; not safe to print */
	char *file, *module; /* may be empty */
	char *python_module; /* may be empty */
	char *build_id; /* empty unless it has no symbol, so that its name holds for one build */
	bool has_namesake;
	enum function_step step; /* the lowest in any of the traces */
};

/* All zero is empty. They outlive the traces that they came from. */
struct identities {
	VECTOR(struct identity) all; /* 0 is blank */
	struct map by_hash;
};

void identities_deinit(struct identities *identities);

struct function_identity {
	uint32_t number;
	bool is_piece; /* such as f.part.0: a call of it from f is no further call of f */
};

/*
 * Adds those that are new. The result is by function, and the caller frees it. Function 0 stands
 * for <counted calls>.
 */
struct function_identity *identify_functions(struct identities *identities,
					     const struct trace *trace, const struct names *names);

/* For each of new, its number among old, or 0. The caller frees it. Sets has_namesake in both. */
uint32_t *match_identities(struct identities *old, struct identities *new);

/* Safe to print, with the file or the module if it has a namesake. The caller frees it. */
char *identity_label(const struct identity *identity);
