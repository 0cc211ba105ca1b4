/* The names in C++ symbols: of functions, variables, classes and modules. */
#include "base/text.h"
#include "symbols/demangle/itanium_parser.h"

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and descend() bounds the depth. */

static const struct rule special_names[] = {
	{ "TV", "t", "vtable for @0", NODE_SPECIAL },
	{ "TT", "t", "VTT for @0", NODE_SPECIAL },
	{ "TI", "t", "typeinfo for @0", NODE_SPECIAL },
	{ "TS", "t", "typeinfo name for @0", NODE_SPECIAL },
	{ "TF", "t", "typeinfo fn for @0", NODE_SPECIAL },
	{ "TC", "t#_t", "construction vtable for @2-in-@0", NODE_SPECIAL },
	{ "Th", "#_c", "non-virtual thunk to @1", NODE_SPECIAL },
	{ "Tv", "#_#_c", "virtual thunk to @2", NODE_SPECIAL },
	{ "Tc", "hhc", "covariant return thunk to @0", NODE_SPECIAL },
	{ "TH", "n", "TLS init function for @0", NODE_SPECIAL },
	{ "TW", "n", "TLS wrapper function for @0", NODE_SPECIAL },
	{ "TA", "a", "template parameter object for @0", NODE_SPECIAL },
	{ "GV", "n", "guard variable for @0", NODE_SPECIAL },
	{ "GA", "c", "hidden alias for @0", NODE_SPECIAL },
	{ "GTt", "c", "transaction clone for @0", NODE_SPECIAL },
	{ "GTn", "c", "non-transaction clone for @0", NODE_SPECIAL },
	{ "GI", "m", "initializer for module @0", NODE_SPECIAL },
	{ 0 },
};

static const struct rule unnamed_names[] = {
	{ "Ut", "1", "{unnamed type#@0}", NODE_PRIMARY },
	{ "Ub", "1", "{block#@0}", NODE_PRIMARY },
	{ "DC", "I", "[@0]", NODE_PRIMARY },
	{ 0 },
};

/* A constructor or destructor is shown with the template that a typedef stands for. */
static const struct {
	const char *code, *name, *template, *arguments;
} abbreviations[] = {
	{ "Sa", "allocator", "allocator", NULL },
	{ "Sb", "basic_string", "basic_string", NULL },
	{ "Ss", "string", "basic_string", "char, std::char_traits<char>, std::allocator<char>" },
	{ "Si", "istream", "basic_istream", "char, std::char_traits<char>" },
	{ "So", "ostream", "basic_ostream", "char, std::char_traits<char>" },
	{ "Sd", "iostream", "basic_iostream", "char, std::char_traits<char>" },
};

/* Like parse_index(), but in base 36. */
static uint32_t parse_sequence_id(struct parser *p)
{
	uint32_t id = 0;

	if (take(p->d, "_"))
		return 0;
	for (char c; (c = take_byte(p->d)) != '_';) {
		require(p->d, (is_digit(c) || is_upper(c)) && id < INT32_MAX / 36);
		id = id * 36 + (is_digit(c) ? c - '0' : c - 'A' + 10);
	}
	return id + 1;
}

static const struct node *in_std(struct parser *p, const struct node *name)
{
	return MAKE(p, NODE_SCOPED, NULL, make_word(p, "std"), name);
}

static const struct node *parse_abbreviation(struct parser *p, bool is_scope)
{
	for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
		if (!take(p->d, abbreviations[i].code))
			continue;
		p->last_name = make_word(p, abbreviations[i].template);
		if (!is_scope || !abbreviations[i].arguments || !is_among(*p->d->at, "CD"))
			return in_std(p, make_word(p, abbreviations[i].name));
		return MAKE(p, NODE_TEMPLATE, NULL, in_std(p, p->last_name),
			    MAKE(p, NODE_LIST, NULL, make_word(p, abbreviations[i].arguments)));
	}
	give_up(p->d, MALFORMED);
}

static const struct node *with_tags(struct parser *p, const struct node *name)
{
	const struct node *last_name = p->last_name;

	while (take(p->d, "B"))
		name = MAKE(p, NODE_TAGGED, NULL, name, parse_source_name(p));
	p->last_name = last_name;
	return name;
}

static const struct node *parse_substitution_as(struct parser *p, bool is_scope)
{
	if (is_lower(p->d->at[1])) {
		const struct node *name = parse_abbreviation(p, is_scope);

		return *p->d->at == 'B' ? substitutable(p, with_tags(p, name)) : name;
	}
	p->d->at++;

	uint32_t id = parse_sequence_id(p);

	/* A constraint is not shown, so it need not be right. */
	if (id >= p->substitutions.count && p->constraints)
		return make_word(p, "?");
	require(p->d, id < p->substitutions.count);
	return p->substitutions.items[id];
}

const struct node *parse_substitution(struct parser *p)
{
	return parse_substitution_as(p, false);
}

const struct node *parse_source_name(struct parser *p)
{
	uint32_t length = take_decimal(p->d);
	const char *text = take_bytes(p->d, length);

	require(p->d, length);
	if (length >= 10 && *text == '_' && text_starts_with(text, "_GLOBAL__N"))
		return p->last_name = make_word(p, "(anonymous namespace)");
	return p->last_name = make_text(p, text, length);
}

static const struct node *extend_module(struct parser *p, const struct node *module)
{
	while (take(p->d, "W")) {
		const char *format = take(p->d, "P") ? "@0:@1" : module ? "@0.@1" : "@1";

		module = substitutable(p,
				       MAKE(p, NODE_MODULE, format, module, parse_source_name(p)));
	}
	return module;
}

const struct node *parse_module(struct parser *p)
{
	require(p->d, *p->d->at == 'W');
	return extend_module(p, NULL);
}

/* A discriminator tells apart local entities of one name, and is not shown. */
static void skip_discriminator(struct parser *p)
{
	const char *at = p->d->at;

	if (at[0] == '_' && is_digit(at[1]))
		p->d->at += 2;
	else if (at[0] == '_' && at[1] == '_' && is_digit(at[2]) && take(p->d, "__"))
		parse_index(p);
}

static const struct node *parse_lambda(struct parser *p)
{
	size_t start = p->pending.count;

	while (at_declaration(p)) {
		const struct node *declaration = parse_declaration(p);

		vector_push(&p->pending, declaration);
	}
	skip_constraint(p);

	const struct node *declarations = make_list(p, start);
	const struct node *parameters = parse_parameter_types(p);

	skip_constraint(p);
	require(p->d, take(p->d, "E"));

	struct node *lambda = MAKE(p, NODE_LAMBDA, NULL, declarations, parameters,
				   make_number(p, NODE_NUMBER, parse_index(p) + 1));

	/* The template parameters in a lambda are its own. */
	lambda->is_dependent = false;
	return lambda;
}

/* A name without its scope, template arguments, tags and module. */
static const struct node *bare_name(struct parser *p, const struct node *name)
{
	for (;; spend(p->d, 1))
		if (name->kind == NODE_SCOPED || name->kind == NODE_LOCAL)
			name = name->parts[1];
		else if (name->kind == NODE_TEMPLATE || name->kind == NODE_TAGGED ||
			 name->kind == NODE_ATTACHED)
			name = name->parts[0];
		else
			return name;
}

static const struct node *parse_structor(struct parser *p, const struct node *scope)
{
	const char *format = take_byte(p->d) == 'D' ? "~@0" : "@0";
	bool is_inherited = take(p->d, "I");

	require(p->d, scope && is_digit(take_byte(p->d)));

	const struct node *name = bare_name(p, is_inherited ? parse_type(p) : scope);

	/* As in GNU's tools, a class without a name borrows the last name before it. */
	if (name->kind != NODE_TEXT && p->last_name)
		name = p->last_name;
	return MAKE(p, NODE_STRUCTOR, format, name);
}

const struct node *parse_unqualified_name(struct parser *p, const struct node *scope,
					  const struct node *module)
{
	struct demangler *d = p->d;
	const struct node *name;

	descend(d);
	module = extend_module(p, module);

	bool is_friend = take(d, "F"), is_static = take(d, "L");

	if (is_digit(*d->at))
		name = parse_source_name(p);
	else if (is_lower(*d->at))
		name = parse_operator_name(p);
	else if (take(d, "Ul"))
		name = parse_lambda(p);
	else if (!(name = parse_by_rule(p, unnamed_names))) {
		require(d, is_among(*d->at, "CD"));
		name = parse_structor(p, scope);
	}
	if (is_static)
		skip_discriminator(p);
	if (module)
		name = MAKE(p, NODE_ATTACHED, NULL, name, module);
	name = with_tags(p, name);
	if (is_friend && !d->is_simple)
		name = MAKE(p, NODE_PRIMARY, "@0[friend]", name);
	ascend(d);
	return scope ? MAKE(p, NODE_SCOPED, NULL, scope, name) : name;
}

static const struct node *scope_of(const struct node *name)
{
	if (name->kind == NODE_TEMPLATE)
		name = name->parts[0];
	return name->kind == NODE_SCOPED ? name->parts[0] : NULL;
}

const struct node *parse_path(struct parser *p, char end)
{
	struct demangler *d = p->d;
	const struct node *name = NULL, *owner = p->owner;

	while (*d->at != end) {
		/* M follows the variable in whose initializer a lambda is. */
		if (take(d, "M"))
			continue;
		if (!name && take(d, "St")) {
			name = make_word(p, "std");
			continue;
		}
		if (!name && d->at[0] == 'D' && is_among(d->at[1], "TtyS")) {
			name = parse_type(p);
			continue;
		}
		if (*d->at == 'S') {
			const struct node *earlier = parse_substitution_as(p, true);

			if (earlier->kind != NODE_MODULE) {
				require(d, !name);
				name = earlier;
				continue;
			}
			name = parse_unqualified_name(p, name, earlier);
		} else if (name && *d->at == 'I') {
			p->owner = p->constraints ? owner : scope_of(name);
			name = with_arguments(p, name);
			p->owner = owner;
		} else if (!name && *d->at == 'T') {
			name = parse_template_parameter(p);
		} else {
			name = parse_unqualified_name(p, name, NULL);
		}
		if (*d->at != end)
			substitutable(p, name);
	}
	require(d, name && take_byte(d));
	return name;
}

static const struct node *parse_nested_name(struct parser *p, unsigned *qualifiers)
{
	*qualifiers = take(p->d, "H") ? EXPLICIT_THIS : parse_qualifiers(p);
	*qualifiers |= take(p->d, "R") ? LVALUE : take(p->d, "O") ? RVALUE : 0;
	return parse_path(p, 'E');
}

static const struct node *parse_local_name(struct parser *p, unsigned *qualifiers)
{
	const struct node *function = parse_encoding(p), *name;

	require(p->d, take(p->d, "E"));
	if (take(p->d, "s")) {
		name = make_word(p, "string literal");
	} else if (take(p->d, "d")) {
		const struct node *scope = MAKE(p, NODE_FORMAT, "{default arg#@0}",
						make_number(p, NODE_NUMBER, parse_index(p) + 1));

		name = MAKE(p, NODE_SCOPED, NULL, scope, parse_qualified_name(p, qualifiers));
	} else {
		name = parse_qualified_name(p, qualifiers);
	}
	skip_discriminator(p);
	return MAKE(p, NODE_LOCAL, NULL, function, name);
}

static const struct node *parse_unscoped_name(struct parser *p)
{
	const struct node *scope = take(p->d, "St") ? make_word(p, "std") : NULL;
	const struct node *earlier = *p->d->at == 'S' ? parse_substitution(p) : NULL;

	if (earlier && earlier->kind != NODE_MODULE)
		return with_arguments(p, earlier);

	const struct node *name = parse_unqualified_name(p, scope, earlier);

	return *p->d->at == 'I' ? with_arguments(p, substitutable(p, name)) : name;
}

const struct node *parse_qualified_name(struct parser *p, unsigned *qualifiers)
{
	descend(p->d);

	const struct node *name = take(p->d, "N") ? parse_nested_name(p, qualifiers) :
				  take(p->d, "Z") ? parse_local_name(p, qualifiers) :
						    parse_unscoped_name(p);

	ascend(p->d);
	return name;
}

const struct node *parse_name(struct parser *p)
{
	unsigned qualifiers;

	return parse_qualified_name(p, &qualifiers);
}

static const struct node *parse_temporary(struct parser *p)
{
	const struct node *name = parse_name(p);

	return MAKE(p, NODE_SPECIAL, "reference temporary #@1 for @0", name,
		    make_number(p, NODE_NUMBER, *p->d->at ? parse_sequence_id(p) : 0));
}

const struct node *parse_encoding(struct parser *p)
{
	struct demangler *d = p->d;
	const struct node *name = is_among(*d->at, "TG") ? parse_by_rule(p, special_names) : NULL;
	unsigned qualifiers = 0;

	if (name)
		return name;
	if (take(d, "GR"))
		return parse_temporary(p);
	name = parse_qualified_name(p, &qualifiers);
	if (!*d->at || is_among(*d->at, "E.@"))
		return name;
	/* This attribute of clang's is a constraint too. */
	if (take(d, "Ua9enable_ifI"))
		parse_list(p, parse_argument, "E");

	enum node_kind kind = bare_name(p, name)->kind;
	bool has_result = own_arguments(name) && kind != NODE_STRUCTOR && kind != NODE_CONVERSION;
	const struct node *result = has_result ? parse_type(p) : NULL;
	struct node *function =
		MAKE(p, NODE_FUNCTION, NULL, result, parse_parameter_types(p), NULL);

	function->number = qualifiers;
	/* The template parameters in a function template's signature are its own. */
	function->is_dependent &= !own_arguments(name);

	const struct node *owner = p->owner;

	p->owner = p->constraints ? owner : scope_of(name);
	skip_constraint(p);
	p->owner = owner;
	return MAKE(p, NODE_ENCODING, NULL, name, function);
}

/* NOLINTEND(misc-no-recursion) */
