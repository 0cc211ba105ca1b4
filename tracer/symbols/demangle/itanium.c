/* A C++ symbol as a whole, and the helpers with which its parts are parsed. */
#include "symbols/demangle/itanium_parser.h"

enum {
	BLOCK_SIZE = 4096
};

static void *allocate(struct parser *p, size_t size)
{
	if (size > p->room_left) {
		p->room_left = size > BLOCK_SIZE ? size : BLOCK_SIZE;
		p->room = must(malloc(p->room_left));
		vector_push(&p->blocks, p->room);
	}
	p->room += size;
	p->room_left -= size;
	return p->room - size;
}

struct node *make_node(struct parser *p, enum node_kind kind, const char *text, size_t count,
		       const struct node *const *parts)
{
	size_t size = sizeof(struct node) + count * sizeof(*parts);

	spend(p->d, size / sizeof(*parts));

	struct node *node = allocate(p, size);

	*node = (struct node){ kind, kind == NODE_PARAMETER, .count = count, .text = text };
	for (size_t i = 0; i < count; i++) {
		node->parts[i] = parts[i];
		node->is_dependent |= parts[i] && parts[i]->is_dependent;
	}
	return node;
}

const struct node *make_text(struct parser *p, const char *text, size_t length)
{
	struct node *node = make_node(p, NODE_TEXT, text, 0, NULL);

	node->number = length;
	return node;
}

const struct node *make_word(struct parser *p, const char *word)
{
	return make_text(p, word, strlen(word));
}

struct node *make_number(struct parser *p, enum node_kind kind, uint32_t number)
{
	struct node *node = make_node(p, kind, NULL, 0, NULL);

	node->number = number;
	return node;
}

struct node *make_list(struct parser *p, size_t start)
{
	size_t count = p->pending.count - start;

	p->pending.count = start;
	return make_node(p, NODE_LIST, NULL, count, count ? p->pending.items + start : NULL);
}

const struct node *substitutable(struct parser *p, const struct node *node)
{
	/* clang counts a class's own name, and then the template-id that it stands for. */
	if (is_own_class(p, node))
		vector_push(&p->substitutions, node);
	vector_push(&p->substitutions, node);
	return node;
}

struct node *parse_list(struct parser *p, parse_function *item, const char *end)
{
	size_t start = p->pending.count;

	while (!take(p->d, end)) {
		const struct node *node = item(p);

		vector_push(&p->pending, node);
		skip_constraint(p);
	}
	return make_list(p, start);
}

uint32_t parse_index(struct parser *p)
{
	uint32_t index = *p->d->at == '_' ? 0 : take_decimal(p->d) + 1;

	require(p->d, take(p->d, "_"));
	return index;
}

const struct node *parse_digits(struct parser *p)
{
	bool is_negative = take(p->d, "n");
	size_t length = strspn(p->d->at, "0123456789");
	const struct node *digits = make_text(p, take_bytes(p->d, length), length);

	return is_negative ? MAKE(p, NODE_FORMAT, "-@0", digits) : digits;
}

/* Returns NULL for an operand that is only punctuation. */
static const struct node *parse_operand(struct parser *p, char letter)
{
	switch (letter) {
	case 'a':
		return parse_argument(p);
	case 'A':
		return parse_list(p, parse_argument, "E");
	case 'c':
		return parse_encoding(p);
	case 'd':
		return parse_declaration(p);
	case 'D':
		return parse_list(p, parse_declaration, "E");
	case 'e':
		return parse_expression(p);
	case 'L':
		return parse_list(p, parse_expression, "E");
	case 'i':
		return parse_source_name(p);
	case 'j': /* an identifier that may be left out */
		return *p->d->at == '_' ? parse_digits(p) : parse_source_name(p);
	case 'I':
		return parse_list(p, parse_source_name, "E");
	case 'k':
		return parse_concept(p);
	case 'm':
		return parse_module(p);
	case 'n':
		return parse_name(p);
	case 'N':
		return parse_path(p, '_');
	case 'o':
		return parse_operator_symbol(p);
	case 's': /* a size */
		return is_among(*p->d->at, "_0123456789") ? parse_digits(p) : parse_expression(p);
	case 't':
		return parse_type(p);
	case 'T':
		return parse_list(p, parse_type, "E");
	case '#':
		return parse_digits(p);
	case '1': /* an index, which is shown counted from 1 */
		return make_number(p, NODE_NUMBER, parse_index(p) + 1);
	case 'h': /* how a thunk adjusts "this" */
		for (int numbers = take_byte(p->d) == 'v' ? 2 : 1; numbers; numbers--) {
			parse_digits(p);
			require(p->d, take(p->d, "_"));
		}
		return NULL;
	case 'q':
		parse_qualifiers(p);
		return NULL;
	case 'u': /* which members of unions lead to a subobject */
		p->d->at += strspn(p->d->at, "_0123456789p");
		return NULL;
	default:
		require(p->d, take_byte(p->d) == letter);
		return NULL;
	}
}

const struct node *parse_by_rule(struct parser *p, const struct rule *rules)
{
	const struct node *parts[6];
	size_t count = 0;

	while (rules->code && !take(p->d, rules->code))
		rules++;
	if (!rules->code)
		return NULL;
	descend(p->d);
	for (const char *letter = rules->operands; *letter; letter++)
		if ((parts[count] = parse_operand(p, *letter)))
			count++;
	ascend(p->d);
	return make_node(p, rules->kind ?: NODE_FORMAT, rules->format, count, parts);
}

/*
 * gcc's parts of a coroutine take its frame, whose type has a dot in its name. Simple names show
 * that too, as in f.Frame.actor.
 */
static const char *simple_suffix(const struct demangler *d)
{
	static const char frame[] = ".Frame";
	const size_t length = strlen(frame);

	return (size_t)(d->at - d->symbol) > length && !memcmp(d->at - length, frame, length) ?
		       d->at - length :
		       d->at;
}

static void start(struct parser *p)
{
	p->substitutions.count = p->pending.count = 0;
	p->last_name = p->owner = NULL;
	p->constraints = 0;
	p->in_conversion = false;
	require(p->d, take(p->d, "_Z"));
}

static void demangle_all(void *parser)
{
	struct parser *p = parser;

	start(p);

	const struct node *tree = parse_encoding(p);

	require(p->d, is_among(*p->d->at, ".@") || !*p->d->at);
	itanium_print(p->d, tree);
	put(p->d, p->d->is_simple ? simple_suffix(p->d) : p->d->at);
}

/* A simple name needs nothing of the parameters, so they need not even be understood. */
static void demangle_name(void *parser)
{
	struct parser *p = parser;

	start(p);
	itanium_print(p->d, parse_name(p));
	put(p->d, p->d->at + strcspn(p->d->at, ".@"));
}

static enum demangled run(struct parser *p, void (*work)(void *))
{
	p->compiler = UNKNOWN_COMPILER;
	p->has_guessed = false;

	enum demangled result = demangler_run(p->d, work, p);

	for (int compiler = GCC; compiler <= CLANG; compiler++)
		if (result == MALFORMED && p->has_guessed) {
			p->compiler = compiler;
			result = demangler_run(p->d, work, p);
		}
	return result;
}

enum demangled demangle_itanium(struct demangler *d)
{
	struct parser p = { .d = d };
	bool name_is_enough = d->is_simple && !is_among(d->symbol[2], "TG");
	enum demangled result = MALFORMED;

	/* A dot may start a clone's suffix, or be in the name of a parameter's type. */
	if (!name_is_enough || strchr(d->symbol, '.'))
		result = run(&p, demangle_all);
	if (name_is_enough && result != DEMANGLED)
		result = run(&p, demangle_name);
	vector_each(block, &p.blocks)
		free(*block);
	vector_deinit(&p.blocks);
	vector_deinit(&p.substitutions);
	vector_deinit(&p.pending);
	return result;
}
