/* The types and template arguments in C++ symbols. */
#include "symbols/demangle/itanium_parser.h"

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and descend() bounds the depth. */

static const char *const builtins[128] = { ['a'] = "signed char", ['b'] = "bool",
					   ['c'] = "char",	  ['d'] = "double",
					   ['e'] = "long double", ['f'] = "float",
					   ['g'] = "__float128",  ['h'] = "unsigned char",
					   ['i'] = "int",	  ['j'] = "unsigned int",
					   ['l'] = "long",	  ['m'] = "unsigned long",
					   ['n'] = "__int128",	  ['o'] = "unsigned __int128",
					   ['s'] = "short",	  ['t'] = "unsigned short",
					   ['v'] = "void",	  ['w'] = "wchar_t",
					   ['x'] = "long long",	  ['y'] = "unsigned long long",
					   ['z'] = "..." };

/* Like the builtins above, these are never substituted. */
static const struct rule newer_builtins[] = {
	{ "Da", "", "auto", NODE_PRIMARY },
	{ "Dc", "", "decltype(auto)", NODE_PRIMARY },
	{ "Dn", "", "decltype(nullptr)", NODE_FORMAT },
	{ "Dm", "", "std::meta::info", NODE_FORMAT },
	{ "Di", "", "char32_t", NODE_FORMAT },
	{ "Ds", "", "char16_t", NODE_FORMAT },
	{ "Du", "", "char8_t", NODE_FORMAT },
	{ "Df", "", "decimal32", NODE_FORMAT },
	{ "Dd", "", "decimal64", NODE_FORMAT },
	{ "De", "", "decimal128", NODE_FORMAT },
	{ "Dh", "", "half", NODE_FORMAT },
	{ "DF16b", "", "std::bfloat16_t", NODE_FORMAT },
	{ "DF32x", "", "_Float32x", NODE_FORMAT },
	{ "DF64x", "", "_Float64x", NODE_FORMAT },
	{ "DF128x", "", "_Float128x", NODE_FORMAT },
	{ "DF", "#_", "_Float@0", NODE_FORMAT },
	{ "Dk", "n", "@0 auto", NODE_FORMAT },
	{ "DK", "n", "@0 decltype(auto)", NODE_FORMAT },
	{ 0 },
};

static const struct rule compound_types[] = {
	{ "Dp", "t", NULL, NODE_EXPANSION },
	/* clang leaves out an expression that indexes a pack. */
	{ "DTE", "", "decltype (...)", NODE_FORMAT },
	{ "DtE", "", "decltype (...)", NODE_FORMAT },
	{ "DS", "eE", "[:@0:]", NODE_FORMAT },
	{ "DT", "eE", "decltype (@0)", NODE_FORMAT },
	{ "Dt", "eE", "decltype (@0)", NODE_FORMAT },
	{ "C", "t", "@0 _Complex", NODE_FORMAT },
	{ "G", "t", "@0 _Imaginary", NODE_FORMAT },
	{ "DB", "s_", "_BitInt(@0)", NODE_FORMAT },
	{ "DU", "s_", "unsigned _BitInt(@0)", NODE_FORMAT },
	{ "Dv_", "e_t", "@1 __vector(@0)", NODE_FORMAT },
	{ "Dv", "s_t", "@1 __vector(@0)", NODE_FORMAT },
	{ "Dy", "ae", "$0...[@1]", NODE_FORMAT },
	{ "Ts", "n", "struct @0", NODE_FORMAT },
	{ "Tu", "n", "union @0", NODE_FORMAT },
	{ "Te", "n", "enum @0", NODE_FORMAT },
	{ 0 },
};

static const struct rule exception_specifications[] = {
	{ "Do", "", " noexcept", NODE_FORMAT },
	{ "DO", "eE", " noexcept(@0)", NODE_FORMAT },
	{ "Dw", "T", " throw(@0)", NODE_FORMAT },
	{ 0 },
};

static const struct rule declarations[] = {
	{ "Ty", "", "typename", NODE_DECLARATION },
	{ "Tk", "k", "@0", NODE_DECLARATION },
	{ "Tn", "t", "@0", NODE_DECLARATION },
	{ "Tt", "D", "template<@0> class", NODE_DECLARATION },
	{ "Tp", "d", "@0...", NODE_DECLARATION },
	{ 0 },
};

unsigned parse_qualifiers(struct parser *p)
{
	unsigned qualifiers = take(p->d, "r") ? RESTRICT : 0;

	qualifiers |= take(p->d, "V") ? VOLATILE : 0;
	return qualifiers | (take(p->d, "K") ? CONST : 0);
}

bool at_declaration(const struct parser *p)
{
	return p->d->at[0] == 'T' && is_among(p->d->at[1], "ykntp");
}

const struct node *parse_declaration(struct parser *p)
{
	require(p->d, at_declaration(p));

	char letter = p->d->at[1];
	struct node *declaration = (struct node *)parse_by_rule(p, declarations);

	declaration->number = letter == 'p' ? declaration->parts[0]->number : (uint8_t)letter;
	return declaration;
}

const struct node *parse_template_parameter(struct parser *p)
{
	require(p->d, take(p->d, "T"));

	/* Only constraints and lambdas name a level. In a lambda, it is the lambda's own. */
	uint32_t level = take(p->d, "L") ? parse_index(p) : 0;
	struct node *parameter = make_number(p, NODE_PARAMETER, parse_index(p));

	parameter->level = level;
	return parameter;
}

const struct node *parse_argument(struct parser *p)
{
	const struct node *argument;

	descend(p->d);
	while (at_declaration(p))
		parse_declaration(p);
	if (take(p->d, "J") || take(p->d, "I")) {
		struct node *pack = parse_list(p, parse_argument, "E");

		pack->kind = NODE_PACK;
		argument = pack;
	} else if (take(p->d, "X")) {
		argument = parse_expression(p);
		require(p->d, take(p->d, "E"));
	} else {
		argument = *p->d->at == 'L' ? parse_expression(p) : parse_type(p);
	}
	ascend(p->d);
	return argument;
}

const struct node *with_arguments(struct parser *p, const struct node *name)
{
	if (!take(p->d, "I"))
		return name;

	const struct node *last_name = p->last_name;
	bool in_conversion = p->in_conversion;

	((struct node *)name)->is_template = name->kind != NODE_PARAMETER;
	p->in_conversion = false;
	name = MAKE(p, NODE_TEMPLATE, NULL, name, parse_list(p, parse_argument, "E"));
	p->in_conversion = in_conversion;
	p->last_name = last_name;
	return name;
}

/* A template in such a place shows that a wrong guess has miscounted the substitutions. */
static const struct node *parse_object_type(struct parser *p)
{
	const struct node *type = parse_type(p);

	require(p->d, !type->is_template || !p->has_guessed || p->constraints);
	return type;
}

static bool ends_parameters(const char *at)
{
	return !*at || is_among(*at, "EQ.@") || (is_among(*at, "RO") && at[1] == 'E');
}

const struct node *parse_parameter_types(struct parser *p)
{
	size_t start = p->pending.count;

	if (*p->d->at == 'v' && ends_parameters(p->d->at + 1))
		p->d->at++;
	else
		do {
			const struct node *type = parse_object_type(p);

			vector_push(&p->pending, type);
		} while (!ends_parameters(p->d->at));
	return make_list(p, start);
}

static bool starts_function(const char *at)
{
	return at[0] == 'F' || (at[0] == 'D' && is_among(at[1], "oOwx"));
}

static const struct node *parse_function_type(struct parser *p, unsigned qualifiers)
{
	const struct node *exceptions = parse_by_rule(p, exception_specifications);

	qualifiers |= take(p->d, "Dx") ? TRANSACTION_SAFE : 0;
	require(p->d, take(p->d, "FY") || take(p->d, "F"));

	const struct node *result = parse_type(p);
	struct node *function =
		MAKE(p, NODE_FUNCTION, NULL, result, parse_parameter_types(p), exceptions);

	function->number = qualifiers | (take(p->d, "R") ? LVALUE : take(p->d, "O") ? RVALUE : 0);
	require(p->d, take(p->d, "E"));
	return function;
}

static const struct node *parse_modified(struct parser *p, enum node_kind kind, unsigned how)
{
	struct node *type = MAKE(p, kind, NULL, parse_object_type(p));

	type->number = how;
	return type;
}

static const struct node *parse_array(struct parser *p)
{
	const struct node *size =
		is_among(*p->d->at, "_0123456789") ? parse_digits(p) : parse_expression(p);

	require(p->d, take(p->d, "_"));
	return MAKE(p, NODE_ARRAY, NULL, parse_type(p), size);
}

/* In "operator T<int>", the arguments are the operator's. */
static bool takes_arguments(const struct parser *p, const struct node *name)
{
	return *p->d->at == 'I' && !(p->in_conversion && name->kind == NODE_PARAMETER);
}

/* A type that is spelled out, and so may be substituted later. */
static const struct node *parse_new_type(struct parser *p)
{
	struct demangler *d = p->d;
	const struct node *first;
	unsigned qualifiers = parse_qualifiers(p);

	if (starts_function(d->at))
		return parse_function_type(p, qualifiers);
	if (qualifiers)
		return parse_modified(p, NODE_QUALIFIED, qualifiers);
	if (is_among(*d->at, "RO"))
		return parse_modified(p, NODE_REFERENCE, take_byte(d) == 'R' ? LVALUE : RVALUE);
	if (take(d, "P"))
		return parse_modified(p, NODE_POINTER, 0);
	if (take(d, "A"))
		return parse_array(p);
	if (take(d, "M")) {
		first = parse_type(p);
		return MAKE(p, NODE_MEMBER_POINTER, NULL, parse_type(p), first);
	}
	if (take(d, "u"))
		return with_arguments(p, parse_source_name(p));
	if (d->at[0] == 'U' && is_digit(d->at[1]) && take(d, "U")) {
		first = with_arguments(p, parse_source_name(p));
		return MAKE(p, NODE_FORMAT, "@0 @1", parse_type(p), first);
	}
	if (is_among(*d->at, "DCGT") && (first = parse_by_rule(p, compound_types)))
		return first;
	if (*d->at == 'T') {
		first = parse_template_parameter(p);
		return takes_arguments(p, first) ? with_arguments(p, substitutable(p, first)) :
						   first;
	}
	require(d, !is_lower(*d->at));
	return parse_name(p);
}

static const struct node *parse_substituted_type(struct parser *p)
{
	const char *start = p->d->at;
	const struct node *type = parse_substitution(p);

	if (type->kind == NODE_MODULE) {
		p->d->at = start;
		return substitutable(p, parse_name(p));
	}
	return takes_arguments(p, type) ? substitutable(p, with_arguments(p, type)) : type;
}

const struct node *parse_type(struct parser *p)
{
	struct demangler *d = p->d;
	const struct node *type;

	if (is_lower(*d->at) && builtins[(uint8_t)*d->at])
		return make_word(p, builtins[(uint8_t)take_byte(d)]);
	descend(d);
	if (d->at[0] == 'S' && d->at[1] != 't')
		type = parse_substituted_type(p);
	else if (*d->at != 'D' || !(type = parse_by_rule(p, newer_builtins)))
		type = substitutable(p, parse_new_type(p));
	ascend(d);
	return type;
}

/* NOLINTEND(misc-no-recursion) */
