/*
 * The text of a parsed C++ symbol. A type is printed in two halves, since a declarator goes
 * between them: "int (*" and ")(char)".
 */
#include <inttypes.h>

#include "symbols/demangle/itanium_tree.h"

/* NOLINTBEGIN(misc-no-recursion): the tree is recursive, and descend() bounds the depth. */

/*
 * What template parameters stand for at a place in the tree. The parser cannot settle that,
 * because one substituted T_ serves every template in the symbol.
 */
struct context {
	const struct node *arguments;
	const struct context *outer; /* the context in which the arguments themselves are printed */
	const struct node *lambda; /* the lambda whose signature is being printed */
	/* The template whose name is being printed, for the sake of "operator T<int>". */
	const struct node *template;
	uint32_t element; /* which element of each pack, from 1; or 0 outside an expansion */
};

struct term {
	const struct node *node;
	const struct context *context;
};

static void print(struct demangler *d, struct term term);
static void print_left(struct demangler *d, struct term term, unsigned outer_qualifiers);
static void print_right(struct demangler *d, struct term term);

static struct term part(struct term term, size_t index)
{
	return (struct term){ term.node->parts[index], term.context };
}

static const struct node *argument_of(struct term parameter)
{
	const struct node *arguments = parameter.context->arguments;

	if (parameter.context->lambda || !arguments || parameter.node->number >= arguments->count)
		return NULL;
	return arguments->parts[parameter.node->number];
}

/* Replaces a template parameter by its argument, if that is known. */
static struct term resolve(struct demangler *d, struct term term)
{
	const struct node *argument;

	while (term.node->kind == NODE_PARAMETER && (argument = argument_of(term))) {
		uint32_t element = term.context->element;

		spend(d, 1);
		if (argument->kind == NODE_PACK && element && element <= argument->count)
			argument = argument->parts[element - 1];
		term = (struct term){ argument, term.context->outer };
	}
	return term;
}

/* The pack over which a pattern is expanded, or NULL. */
static const struct node *find_pack(struct demangler *d, struct term term)
{
	const struct node *pack = NULL;

	spend(d, 1);
	if (!term.node || !term.node->is_dependent || term.node->kind == NODE_EXPANSION)
		return NULL;
	if (term.node->kind == NODE_PARAMETER) {
		pack = argument_of(term);
		return pack && pack->kind == NODE_PACK ? pack : NULL;
	}
	descend(d);
	for (size_t i = 0; !pack && i < term.node->count; i++)
		pack = find_pack(d, part(term, i));
	ascend(d);
	return pack;
}

static void print_operand(struct demangler *d, struct term term)
{
	enum node_kind kind = term.node->kind;
	bool is_bare = kind == NODE_TEXT || kind == NODE_SCOPED || kind == NODE_PRIMARY;

	put(d, is_bare ? "" : "(");
	print(d, term);
	put(d, is_bare ? "" : ")");
}

static void print_format(struct demangler *d, struct term term)
{
	for (const char *at = term.node->text; *at;) {
		size_t length = strcspn(at, "@$");

		put_bytes(d, at, length);
		at += length;
		if (*at) {
			(*at == '$' ? print_operand : print)(d, part(term, at[1] - '0'));
			at += 2;
		}
	}
}

/*
 * An empty pack takes no comma. Returns whether the list ends with an empty pack that follows
 * another item.
 */
static bool print_items(struct demangler *d, struct term list)
{
	size_t start = d->name.count;
	bool dropped_comma = false;

	descend(d);
	for (size_t i = 0; i < list.node->count; i++) {
		struct term item = part(list, i);
		size_t before = d->name.count;

		put(d, before > start ? ", " : "");

		size_t after = d->name.count;

		dropped_comma = item.node->kind == NODE_PACK && print_items(d, item);
		if (item.node->kind != NODE_PACK)
			print(d, item);
		if (d->name.count == after && before > start) {
			d->name.count = before;
			dropped_comma = true;
		}
	}
	ascend(d);
	return dropped_comma;
}

static bool print_list(struct demangler *d, struct term list)
{
	if (!d->levels) {
		put(d, list.node->count ? "..." : "");
		return false;
	}
	d->levels--;

	bool dropped_comma = print_items(d, list);

	d->levels++;
	return dropped_comma;
}

static void print_template(struct demangler *d, struct term term)
{
	struct context context = *term.context;

	context.template = term.node;
	print(d, (struct term){ term.node->parts[0], &context });
	if (d->marks_arguments) {
		put(d, ARGUMENTS_BEGIN);
		print_list(d, part(term, 1));
		put(d, ARGUMENTS_END);
	}
	if (d->is_simple)
		return;
	put(d, last_put(d) == '<' ? " <" : "<");
	/* GNU's tools write "> >", but ">>" where an empty pack is between the two. */
	put(d, !print_list(d, part(term, 1)) && last_put(d) == '>' ? " >" : ">");
}

static void print_conversion(struct demangler *d, struct term term)
{
	const struct node *template = term.context->template;
	struct context own = { .arguments = template ? template->parts[1] : NULL,
			       .outer = term.context };

	put(d, "operator ");
	print(d, (struct term){ term.node->parts[0], template ? &own : term.context });
}

static void print_expansion(struct demangler *d, struct term term)
{
	const struct node *pack = find_pack(d, part(term, 0));
	struct context context = *term.context;

	if (!pack) {
		print_operand(d, part(term, 0));
		put(d, "...");
		return;
	}
	for (context.element = 1; context.element <= pack->count; context.element++) {
		put(d, context.element > 1 ? ", " : "");
		print(d, (struct term){ term.node->parts[0], &context });
	}
}

static void print_pack_size(struct demangler *d, struct term of)
{
	const struct node *pack = of.node->kind == NODE_LIST ? NULL : find_pack(d, of);

	if (pack) {
		put_number(d, "%" PRIu64, pack->count);
		return;
	}
	put(d, "sizeof...(");
	print(d, of);
	put(d, ")");
}

static void print_parameter(struct demangler *d, const struct node *lambda, uint32_t index)
{
	if (!lambda || index >= lambda->parts[0]->count) {
		put_number(d, "auto:%" PRIu64, index + 1UL);
		return;
	}

	uint32_t letter = lambda->parts[0]->parts[index]->number;

	put(d, letter == 'n' ? "$N" : letter == 't' ? "$TT" : "$T");
	put_number(d, "%" PRIu64, index);
}

static void print_lambda(struct demangler *d, const struct node *lambda)
{
	struct term term = { lambda, &(struct context){ .lambda = lambda } };
	const struct node *declarations = lambda->parts[0];

	put(d, "{lambda");
	if (!d->is_simple) {
		for (uint32_t i = 0; i < declarations->count; i++) {
			put(d, i ? ", " : "<");
			print(d, part(part(term, 0), i));
			put(d, " ");
			print_parameter(d, lambda, i);
		}
		put(d, declarations->count ? ">(" : "(");
		print_list(d, part(term, 1));
		put(d, ")");
	}
	put(d, "#");
	print(d, part(term, 2));
	put(d, "}");
}

static bool is_word(const struct node *node, const char *word)
{
	return node->kind == NODE_TEXT && node->number == strlen(word) &&
	       !memcmp(node->text, word, node->number);
}

static void print_literal(struct demangler *d, struct term term)
{
	static const char *const suffixes[][2] = {
		{ "int", "" },	       { "unsigned int", "u" },
		{ "long", "l" },       { "unsigned long", "ul" },
		{ "long long", "ll" }, { "unsigned long long", "ull" },
	};
	const struct node *type = term.node->parts[0], *value = term.node->parts[1];
	const char *suffix = NULL;
	/* A floating-point value is given as its bits. */
	bool is_bits = is_word(type, "float") || is_word(type, "double") ||
		       is_word(type, "long double") || is_word(type, "__float128");

	if (is_word(type, "bool") && (is_word(value, "0") || is_word(value, "1"))) {
		put(d, is_word(value, "1") ? "true" : "false");
		return;
	}
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (is_word(type, suffixes[i][0]))
			suffix = suffixes[i][1];
	if (!suffix) {
		put(d, "(");
		print(d, part(term, 0));
		put(d, ")");
	}
	put(d, term.node->number ? "-" : "");
	put(d, is_bits ? "[" : "");
	print(d, part(term, 1));
	put(d, is_bits ? "]" : suffix ?: "");
}

static void print_qualifiers(struct demangler *d, unsigned qualifiers)
{
	static const char *const words[] = { " const", " volatile", " restrict", " &", " &&" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (qualifiers & 1U << i)
			put(d, words[i]);
}

/* What a pointer or reference leads to. References to references collapse into *reference. */
static struct term target_of(struct demangler *d, struct term term, unsigned *reference)
{
	struct term target = resolve(d, part(term, 0));

	*reference = term.node->number;
	while (term.node->kind == NODE_REFERENCE && target.node->kind == NODE_REFERENCE) {
		spend(d, 1);
		*reference |= target.node->number;
		target = resolve(d, part(target, 0));
	}
	return target;
}

static bool is_indirection(enum node_kind kind)
{
	return kind == NODE_POINTER || kind == NODE_REFERENCE || kind == NODE_MEMBER_POINTER;
}

/* The kind of type that is behind any qualifiers, and behind any pointers too if asked. */
static enum node_kind kind_behind(struct demangler *d, struct term term, bool pointers)
{
	for (;; term = part(term, 0)) {
		spend(d, 1);
		term = resolve(d, term);
		if (term.node->kind != NODE_QUALIFIED &&
		    !(pointers && is_indirection(term.node->kind)))
			return term.node->kind;
	}
}

static bool has_right_half(enum node_kind kind)
{
	return kind == NODE_FUNCTION || kind == NODE_ARRAY;
}

static void print_result(struct demangler *d, struct term result)
{
	print_left(d, result, 0);
	put(d, has_right_half(kind_behind(d, result, true)) ? "" : " ");
}

static void print_signature(struct demangler *d, struct term function)
{
	unsigned qualifiers = function.node->number;

	put(d, qualifiers & EXPLICIT_THIS ? "(this " : "(");
	print_list(d, part(function, 1));
	put(d, qualifiers & TRANSACTION_SAFE ? ") transaction_safe" : ")");
	if (function.node->parts[2])
		print(d, part(function, 2));
	print_qualifiers(d, qualifiers);
}

static void print_encoding(struct demangler *d, struct term term, bool with_result)
{
	struct context own = { .arguments = own_arguments(term.node->parts[0]),
			       .outer = term.context };
	struct term function = { term.node->parts[1], own.arguments ? &own : term.context };

	with_result &= !d->is_simple && function.node->parts[0];
	if (with_result)
		print_result(d, part(function, 0));
	print(d, part(term, 0));
	if (!d->is_simple)
		print_signature(d, function);
	if (with_result)
		print_right(d, part(function, 0));
}

static void print_indirection(struct demangler *d, struct term term)
{
	unsigned reference;
	struct term target = target_of(d, term, &reference);
	enum node_kind kind = kind_behind(d, target, false);

	print_left(d, target, 0);
	if (has_right_half(kind))
		put(d, kind == NODE_ARRAY || !is_among(last_put(d), " (*") ? " (" : "(");
	if (term.node->kind == NODE_MEMBER_POINTER) {
		put(d, last_put(d) == '(' ? "" : " ");
		print(d, part(term, 1));
		put(d, "::");
	}
	put(d, reference & LVALUE ? "&" : reference ? "&&" : "*");
}

/* Anything but a type with two halves is printed whole here. */
static void print_left(struct demangler *d, struct term term, unsigned outer_qualifiers)
{
	term = resolve(d, term);

	const struct node *node = term.node;

	descend(d);
	switch (node->kind) {
	case NODE_TEXT:
		put_bytes(d, node->text, node->number);
		break;
	case NODE_FORMAT:
	case NODE_PRIMARY:
	case NODE_MODULE:
	case NODE_STRUCTOR:
	case NODE_DECLARATION:
		print_format(d, term);
		break;
	case NODE_SPECIAL:
		print_format(d, term);
		/* The simple name of a thunk says whether its method is const. */
		if (d->is_simple && node->parts[node->count - 1]->kind == NODE_ENCODING)
			print_qualifiers(d, node->parts[node->count - 1]->parts[1]->number);
		break;
	case NODE_NUMBER:
		put_number(d, "%" PRIu64, node->number);
		break;
	case NODE_LIST:
		print_list(d, term);
		break;
	case NODE_PACK:
		print_items(d, term);
		break;
	case NODE_SCOPED:
	case NODE_LOCAL:
		if (node->parts[0]->kind == NODE_ENCODING)
			print_encoding(d, part(term, 0), false);
		else
			print(d, part(term, 0));
		put(d, "::");
		print(d, part(term, 1));
		break;
	case NODE_TEMPLATE:
		print_template(d, term);
		break;
	case NODE_TAGGED:
		print(d, part(term, 0));
		if (!d->is_simple) {
			put(d, "[abi:");
			print(d, part(term, 1));
			put(d, "]");
		}
		break;
	case NODE_ATTACHED:
		print(d, part(term, 0));
		put(d, "@");
		print(d, part(term, 1));
		break;
	case NODE_CONVERSION:
		print_conversion(d, term);
		break;
	case NODE_LAMBDA:
		print_lambda(d, node);
		break;
	case NODE_ENCODING:
		print_encoding(d, term, true);
		break;
	case NODE_FUNCTION:
		print_result(d, part(term, 0));
		break;
	case NODE_QUALIFIED:
		/* "T const" has one const, even if T has one too. */
		print_left(d, part(term, 0), outer_qualifiers | node->number);
		if (kind_behind(d, term, false) != NODE_FUNCTION)
			print_qualifiers(d, node->number & ~outer_qualifiers);
		break;
	case NODE_POINTER:
	case NODE_REFERENCE:
	case NODE_MEMBER_POINTER:
		print_indirection(d, term);
		break;
	case NODE_ARRAY:
		print_left(d, part(term, 0), outer_qualifiers);
		break;
	case NODE_PARAMETER:
		print_parameter(d, term.context->lambda, node->number);
		break;
	case NODE_EXPANSION:
		print_expansion(d, term);
		break;
	case NODE_PACK_SIZE:
		print_pack_size(d, part(term, 0));
		break;
	case NODE_LITERAL:
		print_literal(d, term);
		break;
	}
	ascend(d);
}

static void print_right(struct demangler *d, struct term term)
{
	for (unsigned reference;; spend(d, 1)) {
		term = resolve(d, term);
		if (is_indirection(term.node->kind)) {
			term = target_of(d, term, &reference);
			put(d, has_right_half(kind_behind(d, term, false)) ? ")" : "");
			continue;
		}
		if (term.node->kind == NODE_FUNCTION) {
			print_signature(d, term);
		} else if (term.node->kind == NODE_ARRAY) {
			put(d, last_put(d) == ']' ? "[" : " [");
			print(d, part(term, 1));
			put(d, "]");
		} else if (term.node->kind != NODE_QUALIFIED) {
			return;
		}
		term = part(term, 0);
	}
}

static void print(struct demangler *d, struct term term)
{
	print_left(d, term, 0);
	descend(d);
	print_right(d, term);
	ascend(d);
}

void itanium_print(struct demangler *d, const struct node *tree)
{
	print(d, (struct term){ tree, &(struct context){ 0 } });
}

/* NOLINTEND(misc-no-recursion) */
