/* The parser of C++ symbols. Its parts for names, types and expressions call each other. */
#pragma once

#include "symbols/demangle/itanium_tree.h"

struct parser {
	struct demangler *d;
	VECTOR(void *) blocks; /* these hold the nodes */
	char *room;
	size_t room_left;
	VECTOR(const struct node *) substitutions, pending;
	const struct node *last_name;
	const struct node *owner; /* the scope of the function whose constraints may come next */
	unsigned constraints; /* how many the parser is inside */
	bool in_conversion;
	/* gcc and clang differ in the scopes of dependent names, and in what they substitute. */
	enum {
		UNKNOWN_COMPILER,
		GCC,
		CLANG
	} compiler;
	bool has_guessed;
};

typedef const struct node *parse_function(struct parser *p);

/*
 * A production that is a code and then operands, with a letter for each operand; itanium.c lists
 * the letters. A table of rules ends with an empty one.
 */
struct rule {
	const char *code, *operands, *format;
	enum node_kind kind;
};

/* itanium.c */
struct node *make_node(struct parser *p, enum node_kind kind, const char *text, size_t count,
		       const struct node *const *parts);
#define MAKE(p, kind, text, ...)                                              \
	make_node(p, kind, text, COUNT_OF(((const void *[]){ __VA_ARGS__ })), \
		  (const struct node *[]){ __VA_ARGS__ })
const struct node *make_text(struct parser *p, const char *text, size_t length);
const struct node *make_word(struct parser *p, const char *word);
struct node *make_number(struct parser *p, enum node_kind kind, uint32_t number);
/* Makes a list of the nodes that were pushed on p->pending since it had this many. */
struct node *make_list(struct parser *p, size_t start);
const struct node *substitutable(struct parser *p, const struct node *node);
/* Parses items up to and including the code that ends them. */
struct node *parse_list(struct parser *p, parse_function *item, const char *end);
/* Returns NULL if no rule's code comes next. */
const struct node *parse_by_rule(struct parser *p, const struct rule *rules);
/* "_" is 0, "0_" is 1, and so on. */
uint32_t parse_index(struct parser *p);
/* There may be no digits, and an n for minus may come first. */
parse_function parse_digits;

/* itanium_names.c */
parse_function parse_encoding, parse_name, parse_source_name, parse_substitution, parse_module;
/* The parts of a nested name, up to and including the letter that ends them. */
const struct node *parse_path(struct parser *p, char end);
const struct node *parse_qualified_name(struct parser *p, unsigned *qualifiers);
const struct node *parse_unqualified_name(struct parser *p, const struct node *scope,
					  const struct node *module);

/* itanium_types.c */
parse_function parse_type, parse_parameter_types, parse_template_parameter, parse_argument,
	parse_declaration;
unsigned parse_qualifiers(struct parser *p);
bool at_declaration(const struct parser *p);
/* The name with the template arguments that come next, if any do. */
const struct node *with_arguments(struct parser *p, const struct node *name);

/* itanium_expressions.c */
parse_function parse_expression, parse_operator_name, parse_operator_symbol;

/* itanium_constraints.c */
parse_function parse_concept, parse_requirements;
/* Whether this is a constraint's mention of the class template that the function is in. */
bool is_own_class(struct parser *p, const struct node *type);
/* Skips a requires-clause, if one comes next. */
void skip_constraint(struct parser *p);
