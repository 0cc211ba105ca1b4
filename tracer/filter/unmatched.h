/* Explains a pattern that matched nothing: by near names, or by where the function was inlined. */
#pragma once

#include "filter/rules.h"

/* Looking for a reason means reading every symbol, so only this many patterns get one. */
#define MAX_EXPLAINED_PATTERNS 10

struct known_file {
	const char *path;
	const char *build_id; /* a file that now has another build id is not read */
	bool has_traced_code; /* only such a file is searched */
	bool has_samples;
};

/* What a trace knows. */
struct known_names {
	VECTOR(const char *) symbols; /* of the functions that were called */
	VECTOR(const char *) sources;
	VECTOR(struct known_file) files;
	bool lacks_library_calls; /* by the user's choice */
	size_t explained; /* how many patterns so far */
};

/* Returns a whole warning, which the caller frees. The option is as rule_text gives it. */
char *explain_unmatched(const char *option, const struct pattern *pattern, bool of_sources,
			struct known_names *known);
