/*
 * Finds the few patterns, of many, that may match a function or a source file. An option file can
 * hold thousands of names, and those are looked up. Only true expressions are all tried.
 */
#pragma once

#include "base/map.h"
#include "symbols/pattern.h"

typedef VECTOR(uint32_t) pattern_numbers;

struct indexed_pattern {
	uint32_t number;
	uint32_t next; /* with the same key: its index plus one, or 0 */
};

/* All zero is empty. One index is for functions or for paths, and keeps no pattern itself. */
struct pattern_index {
	struct map firsts; /* indices in entries, plus one, by key */
	VECTOR(struct indexed_pattern) entries;
	pattern_numbers expressions;
	bool has_signatures;
};

void pattern_index_deinit(struct pattern_index *index);

/* The numbers are the caller's, and must rise. */
void pattern_index_add(struct pattern_index *index, const struct pattern *pattern, uint32_t number);
void pattern_index_add_path(struct pattern_index *index, const struct pattern *pattern,
			    uint32_t number);

/* The patterns that may match, in order. The caller tries each, and frees the list. */
pattern_numbers pattern_index_find(const struct pattern_index *index, struct spellings *spellings);
pattern_numbers pattern_index_find_path(const struct pattern_index *index, const char *path);
