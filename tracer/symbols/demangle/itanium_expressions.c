/* The operators and expressions in C++ symbols. */
#include "symbols/demangle/itanium_parser.h"

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and descend() bounds the depth. */

/* An operator with no count of operands has a rule or a function of its own in expressions. */
static const struct operator_code {
	const char *code, *symbol;
	int operands;
} operators[] = {
	/* clang-format off */
	{ "cl", "()", 0 },  { "ix", "[]", 0 },  { "qu", "?", 0 },   { "aw", "co_await", 0 },
	{ "nw", "new", 0 }, { "na", "new[]", 0 }, { "dl", "delete", 0 }, { "da", "delete[]", 0 },
	{ "pp", "++", 0 },  { "mm", "--", 0 },  { "ps", "+", 1 },   { "ng", "-", 1 },
	{ "ad", "&", 1 },   { "de", "*", 1 },   { "co", "~", 1 },   { "nt", "!", 1 },
	{ "pl", "+", 2 },   { "mi", "-", 2 },   { "ml", "*", 2 },   { "dv", "/", 2 },
	{ "rm", "%", 2 },   { "an", "&", 2 },   { "or", "|", 2 },   { "eo", "^", 2 },
	{ "pL", "+=", 2 },  { "mI", "-=", 2 },  { "mL", "*=", 2 },  { "dV", "/=", 2 },
	{ "rM", "%=", 2 },  { "aN", "&=", 2 },  { "oR", "|=", 2 },  { "eO", "^=", 2 },
	{ "ls", "<<", 2 },  { "rs", ">>", 2 },  { "lS", "<<=", 2 }, { "rS", ">>=", 2 },
	{ "eq", "==", 2 },  { "ne", "!=", 2 },  { "lt", "<", 2 },   { "gt", ">", 2 },
	{ "le", "<=", 2 },  { "ge", ">=", 2 },  { "ss", "<=>", 2 }, { "aS", "=", 2 },
	{ "aa", "&&", 2 },  { "oo", "||", 2 },  { "cm", ",", 2 },   { "pm", "->*", 2 },
	{ "pt", "->", 2 },  { "dt", ".", 2 },   { "ds", ".*", 2 },
	/* clang-format on */
};

static const struct rule operators_with_names[] = {
	{ "li", "i", "operator\"\" @0", NODE_FORMAT },
	{ 0 },
};

static const struct rule expressions[] = {
	{ "fpT", "", "this", NODE_PRIMARY },
	{ "fp", "q1", "{parm#@0}", NODE_PRIMARY },
	{ "sp", "e", NULL, NODE_EXPANSION },
	{ "sZ", "e", NULL, NODE_PACK_SIZE },
	{ "sP", "A", NULL, NODE_PACK_SIZE },
	{ "sy", "ee", "$0...[@1]", NODE_FORMAT },
	{ "gs", "e", "::@0", NODE_FORMAT },
	{ "cp", "eL", "(@0)(@1)", NODE_FORMAT },
	{ "ix", "ee", "$0[@1]", NODE_FORMAT },
	{ "gt", "ee", "($0>$1)", NODE_FORMAT },
	{ "qu", "eee", "$0?$1 : $2", NODE_FORMAT },
	{ "pp_", "e", "++$0", NODE_FORMAT },
	{ "mm_", "e", "--$0", NODE_FORMAT },
	{ "pp", "e", "$0++", NODE_FORMAT },
	{ "mm", "e", "$0--", NODE_FORMAT },
	{ "tl", "tL", "@0{@1}", NODE_PRIMARY },
	{ "il", "L", "{@0}", NODE_PRIMARY },
	{ "di", "ie", ".@0=$1", NODE_FORMAT },
	{ "dx", "ee", "[@0]=$1", NODE_FORMAT },
	{ "dX", "eee", "[@0 ... @1]=$2", NODE_FORMAT },
	{ "dc", "te", "dynamic_cast<@0>(@1)", NODE_FORMAT },
	{ "sc", "te", "static_cast<@0>(@1)", NODE_FORMAT },
	{ "cc", "te", "const_cast<@0>(@1)", NODE_FORMAT },
	{ "rc", "te", "reinterpret_cast<@0>(@1)", NODE_FORMAT },
	{ "mc", "te#E", "(@0)$1", NODE_FORMAT },
	{ "so", "te#uE", "$1.<@0 at offset @2>", NODE_FORMAT },
	{ "st", "t", "sizeof (@0)", NODE_FORMAT },
	{ "sz", "e", "sizeof $0", NODE_FORMAT },
	{ "at", "t", "alignof (@0)", NODE_FORMAT },
	{ "az", "e", "alignof $0", NODE_FORMAT },
	{ "ti", "t", "typeid (@0)", NODE_FORMAT },
	{ "te", "e", "typeid (@0)", NODE_FORMAT },
	{ "nx", "e", "noexcept(@0)", NODE_FORMAT },
	{ "aw", "e", "co_await $0", NODE_FORMAT },
	{ "dl", "e", "delete $0", NODE_FORMAT },
	{ "da", "e", "delete[] $0", NODE_FORMAT },
	{ "tw", "e", "throw $0", NODE_FORMAT },
	{ "tr", "", "throw", NODE_FORMAT },
	{ "fl", "oe", "(...@0$1)", NODE_FORMAT },
	{ "fr", "oe", "($1@0...)", NODE_FORMAT },
	{ "fL", "oee", "($1@0...@0$2)", NODE_FORMAT },
	{ "fR", "oee", "($1@0...@0$2)", NODE_FORMAT },
	{ "u", "iA", "@0(@1)", NODE_FORMAT },
	{ "DS", "eE", "[:@0:]", NODE_PRIMARY },
	{ "L_Z", "cE", NULL, NODE_LIST }, /* stands for its one part */
	{ 0 },
};

/* gcc's template arguments of C++26's std::meta::info. */
static const struct rule reflections[] = {
	{ "nu", "E", "std::meta::info{}", NODE_PRIMARY },
	{ "gs", "E", "^^::", NODE_PRIMARY },
	{ "ty", "tE", "^^@0", NODE_PRIMARY },
	{ "vl", "eE", "^^$0", NODE_PRIMARY },
	{ "ob", "eE", "^^$0", NODE_PRIMARY },
	{ "vr", "nE", "^^@0", NODE_PRIMARY },
	{ "sb", "nE", "^^@0", NODE_PRIMARY },
	{ "fn", "cE", "^^@0", NODE_PRIMARY },
	{ "pa", "#_cE", "^^{parameter of @1}", NODE_PRIMARY },
	{ "an", "#_E", "^^{annotation}", NODE_PRIMARY },
	{ "ba", "#_tE", "^^{base of @1}", NODE_PRIMARY },
	{ "ta", "NtE", "^^@0", NODE_PRIMARY },
	{ "ds", "t_j_#_#_#E", "^^{member @0 @1}", NODE_PRIMARY },
	{ 0 },
};

static const struct rule outer_function_parameters[] = {
	{ "fL", "#pq1", "{parm#@1}", NODE_PRIMARY },
	{ 0 },
};

static const struct operator_code *take_operator(struct parser *p)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (take(p->d, operators[i].code))
			return &operators[i];
	give_up(p->d, MALFORMED);
}

const struct node *parse_operator_symbol(struct parser *p)
{
	return make_word(p, take_operator(p)->symbol);
}

const struct node *parse_operator_name(struct parser *p)
{
	const struct node *name = parse_by_rule(p, operators_with_names);
	bool in_conversion = p->in_conversion;

	if (name)
		return name;
	if (take(p->d, "cv")) {
		p->in_conversion = true;
		name = MAKE(p, NODE_CONVERSION, NULL, parse_type(p));
		p->in_conversion = in_conversion;
		return name;
	}
	if (take(p->d, "v")) {
		require(p->d, is_digit(take_byte(p->d)));
		name = parse_source_name(p);
		return MAKE(p, NODE_FORMAT, "operator @0", name);
	}
	name = parse_operator_symbol(p);
	return MAKE(p, NODE_FORMAT, is_lower(*name->text) ? "operator @0" : "operator@0", name);
}

/* A name whose meaning depends on template arguments. */
static const struct node *parse_unresolved_name(struct parser *p, const struct node *scope)
{
	const struct node *name;

	if (take(p->d, "dn")) {
		name = is_digit(*p->d->at) ? parse_source_name(p) : parse_type(p);
		name = MAKE(p, NODE_PRIMARY, scope ? "@0::~@1" : "~@1", scope, name);
	} else {
		take(p->d, "on");
		name = parse_unqualified_name(p, scope, NULL);
	}
	return with_arguments(p, name);
}

/*
 * gcc gives the scope as a type, and clang as a row of names that are not substituted later. The
 * two can look alike, so a symbol that fails with a guess is tried again as each compiler's.
 */
static const struct node *parse_scoped_name(struct parser *p)
{
	struct demangler *d = p->d;
	const struct node *scope = NULL;

	p->has_guessed |= is_digit(*d->at) || *d->at == 'N';
	if (p->compiler == CLANG && take(d, "N"))
		scope = parse_type(p);
	else if (p->compiler == GCC || !is_digit(*d->at))
		return parse_unresolved_name(p, parse_type(p));
	p->compiler = CLANG;
	while (!take(d, "E"))
		scope = parse_unresolved_name(p, scope);
	return parse_unresolved_name(p, scope);
}

static const struct node *parse_literal(struct parser *p)
{
	const struct node *type = parse_type(p);
	bool is_negative = take(p->d, "n");
	size_t length = strspn(p->d->at, "0123456789abcdef_n");
	struct node *literal =
		MAKE(p, NODE_LITERAL, NULL, type, make_text(p, take_bytes(p->d, length), length));

	literal->number = is_negative;
	require(p->d, take(p->d, "E"));
	return length ? literal : type;
}

static const struct node *parse_reflection(struct parser *p)
{
	const struct node *reflection = parse_by_rule(p, reflections);

	if (reflection)
		return reflection;
	if (take(p->d, "un")) {
		reflection = substitutable(p, parse_path(p, '_'));
		require(p->d, take(p->d, "E"));
		return MAKE(p, NODE_PRIMARY, "^^{bit-field of @0}", reflection);
	}
	/* The other kinds, such as members, templates and namespaces, are given by name. */
	take_bytes(p->d, 2);
	return MAKE(p, NODE_PRIMARY, "^^@0", parse_path(p, 'E'));
}

static const struct node *parse_new(struct parser *p, const char *format)
{
	const struct node *place = parse_list(p, parse_expression, "_"), *made = parse_type(p);

	if (take(p->d, "pi"))
		made = MAKE(p, NODE_FORMAT, "@0(@1)", made, parse_list(p, parse_expression, "E"));
	else if (!take(p->d, "E"))
		made = MAKE(p, NODE_FORMAT, "@0@1", made, parse_expression(p));
	if (place->count)
		made = MAKE(p, NODE_FORMAT, "(@0) @1", place, made);
	return MAKE(p, NODE_FORMAT, format, made);
}

/* A function that is called, or a method whose address is taken, is shown by its name alone. */
static const struct node *parse_call(struct parser *p)
{
	const struct node *callee = parse_expression(p);

	return MAKE(p, NODE_FORMAT, "$0(@1)",
		    callee->kind == NODE_ENCODING ? callee->parts[0] : callee,
		    parse_list(p, parse_expression, "E"));
}

static const struct node *parse_operation(struct parser *p)
{
	const struct operator_code *operation = take_operator(p);
	const struct node *symbol = make_word(p, operation->symbol), *first = parse_expression(p);

	if (operation->operands == 2)
		return MAKE(p, NODE_FORMAT, "$1@0$2", symbol, first, parse_expression(p));
	if (first->kind == NODE_ENCODING && first->parts[0]->kind == NODE_SCOPED &&
	    !first->parts[1]->number)
		first = first->parts[0];
	return MAKE(p, NODE_FORMAT, "@0$1", symbol, first);
}

static const struct node *parse_any_expression(struct parser *p)
{
	struct demangler *d = p->d;
	const struct node *node;

	if (*d->at == 'T')
		return with_arguments(p, parse_template_parameter(p));
	if (take(d, "sr"))
		return parse_scoped_name(p);
	if (is_digit(*d->at) || (is_among(d->at[0], "od") && d->at[1] == 'n'))
		return parse_unresolved_name(p, NULL);
	if (take(d, "cl"))
		return parse_call(p);
	if (d->at[0] == 'f' && d->at[1] == 'L' && is_digit(d->at[2]))
		return parse_by_rule(p, outer_function_parameters);
	if ((node = parse_by_rule(p, expressions)))
		return node->kind == NODE_LIST ? node->parts[0] : node;
	if (take(d, "LDm"))
		return parse_reflection(p);
	if (take(d, "L"))
		return parse_literal(p);
	if (take(d, "cv")) {
		node = parse_type(p);
		return MAKE(p, NODE_FORMAT, "(@0)$1", node,
			    take(d, "_") ? parse_list(p, parse_expression, "E") :
					   parse_expression(p));
	}
	if (take(d, "nw"))
		return parse_new(p, "new @0");
	if (take(d, "na"))
		return parse_new(p, "new[] @0");
	if (take(d, "rQ"))
		parse_list(p, parse_type, "_");
	else if (!take(d, "rq"))
		return parse_operation(p);
	return parse_requirements(p);
}

const struct node *parse_expression(struct parser *p)
{
	descend(p->d);

	const struct node *expression = parse_any_expression(p);

	ascend(p->d);
	return expression;
}

/* NOLINTEND(misc-no-recursion) */
