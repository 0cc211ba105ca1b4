/* Parsing one rule: a pattern, and what follows its @. */
#pragma once

#include "filter/rules.h"
#include "options/options.h"

/* As parse_rule, for one item of --weight: PATTERN@VALUE, or PATTERN@VALUE*VALUE. */
bool parse_weight(struct rule *rule, const char *option, char *text, enum pattern_syntax syntax);

/* Cuts up the text. Fails with nothing to deinit. */
bool parse_rule(struct rule *rule, const struct option_spec *option, char *text,
		enum pattern_syntax syntax);

/* "1.5ms" and the like; a bare number is nanoseconds. */
bool parse_time(const char *option, const char *text, uint64_t *ns);
