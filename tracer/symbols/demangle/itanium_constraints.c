/* The constraints in C++ symbols. They are not shown, but later parts refer back into them. */
#include "symbols/demangle/itanium_parser.h"

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and descend() bounds the depth. */

static const struct node *parse_in_constraint(struct parser *p, parse_function *parse)
{
	const struct node *last_name = p->last_name;

	p->constraints++;

	const struct node *constraint = parse(p);

	p->constraints--;
	p->last_name = last_name;
	return constraint;
}

void skip_constraint(struct parser *p)
{
	if (take(p->d, "Q"))
		parse_in_constraint(p, parse_expression);
}

const struct node *parse_concept(struct parser *p)
{
	return parse_in_constraint(p, parse_name);
}

const struct node *parse_requirements(struct parser *p)
{
	struct demangler *d = p->d;

	while (!take(d, "E")) {
		if (take(d, "T")) {
			parse_type(p);
			continue;
		}
		require(d, take(d, "X") || take(d, "Q"));
		parse_expression(p);
		take(d, "N");
		if (take(d, "R"))
			parse_name(p);
	}
	return make_word(p, "requires {...}");
}

/* Whether some arguments for the outermost levels of template parameters make the two equal. */
static bool matches(struct parser *p, const struct node *pattern, const struct node *actual,
		    unsigned levels)
{
	if (pattern == actual || !pattern || !actual)
		return pattern == actual;
	if (pattern->kind == NODE_PARAMETER)
		return pattern->level < levels;
	if (pattern->kind != actual->kind || pattern->number != actual->number)
		return false;
	if (pattern->kind == NODE_TEXT) {
		spend(p->d, pattern->number);
		return !memcmp(pattern->text, actual->text, pattern->number);
	}

	bool is_alike = pattern->text == actual->text;

	descend(p->d);
	for (size_t i = 0; is_alike && i < pattern->count; i++) {
		const struct node *part = pattern->parts[i];

		spend(p->d, 1);
		if (part && part->kind == NODE_EXPANSION)
			break;
		is_alike = i < actual->count && matches(p, part, actual->parts[i], levels);
	}
	ascend(p->d);
	return is_alike;
}

bool is_own_class(struct parser *p, const struct node *type)
{
	const struct node *scope;
	unsigned levels = 0;

	if (!p->constraints || p->compiler == GCC || type->kind != NODE_TEMPLATE ||
	    !type->is_dependent)
		return false;
	for (scope = p->owner; scope && scope->count; scope = scope->parts[0], spend(p->d, 1))
		levels += scope->kind == NODE_TEMPLATE;
	for (scope = p->owner; levels; scope = scope->parts[0])
		if (scope->kind == NODE_TEMPLATE && matches(p, type, scope, levels--))
			return p->has_guessed = true;
	return false;
}

/* NOLINTEND(misc-no-recursion) */
