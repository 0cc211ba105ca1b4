/*
 * A C++ symbol, parsed by the grammar of the Itanium C++ ABI. A substitution shares the node that
 * it refers to, so the tree is never bigger than the symbol is long.
 */
#pragma once

#include "symbols/demangle/demangler.h"

enum node_kind {
	NODE_TEXT,
	/*
	 * The text is a format, in which @0 stands for the first part, and $0 for that part as an
	 * operand: in parentheses, unless it is a name or a NODE_PRIMARY.
	 */
	NODE_FORMAT,
	NODE_PRIMARY,
	NODE_SPECIAL, /* a format for a thunk, a table or the like */
	NODE_NUMBER,
	NODE_LIST,
	NODE_PACK, /* a list that is one template argument */

	NODE_SCOPED, /* scope, name */
	NODE_LOCAL, /* function, name */
	NODE_TEMPLATE, /* name, arguments */
	NODE_TAGGED, /* name, ABI tag */
	NODE_ATTACHED, /* name, module */
	NODE_MODULE, /* a format */
	NODE_STRUCTOR, /* a format of the class's name */
	NODE_CONVERSION, /* type */
	NODE_LAMBDA, /* declarations, parameters, number */
	NODE_DECLARATION, /* a format of a template parameter's kind; the number is its letter */
	NODE_ENCODING, /* name, function */

	NODE_FUNCTION, /* result or NULL, parameters, exceptions or NULL; the number qualifies it */
	NODE_QUALIFIED, /* type; the number qualifies it */
	NODE_POINTER, /* type */
	NODE_REFERENCE, /* type; the number is LVALUE or RVALUE */
	NODE_MEMBER_POINTER, /* type, class */
	NODE_ARRAY, /* type, size */
	NODE_PARAMETER, /* The number is the index of a template argument. */
	NODE_EXPANSION, /* pattern */
	NODE_PACK_SIZE, /* pack */
	NODE_LITERAL, /* type, value */
};

enum qualifier {
	CONST = 1,
	VOLATILE = 2,
	RESTRICT = 4,
	LVALUE = 8,
	RVALUE = 16,
	EXPLICIT_THIS = 32,
	TRANSACTION_SAFE = 64,
};

struct node {
	enum node_kind kind;
	bool is_dependent; /* a NODE_PARAMETER is somewhere in it */
	bool is_template; /* it has been seen with template arguments */
	uint16_t level; /* of a NODE_PARAMETER; the outermost template's is 0 */
	uint32_t number; /* of a NODE_TEXT, its length */
	uint32_t count;
	const char *text;
	const struct node *parts[];
};

/* The template arguments of the function or variable with this name, or NULL. */
static inline const struct node *own_arguments(const struct node *name)
{
	while (name->kind == NODE_LOCAL || name->kind == NODE_SCOPED)
		name = name->parts[1];
	return name->kind == NODE_TEMPLATE ? name->parts[1] : NULL;
}

/* Adds the tree's text to the name, spelled as GNU's tools spell it. */
void itanium_print(struct demangler *d, const struct node *tree);
