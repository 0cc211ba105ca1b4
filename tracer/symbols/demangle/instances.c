#include "symbols/demangle/instances.h"

#include <ctype.h>
#include <limits.h>
#include <sys/param.h>

#include "base/bytes.h"
#include "base/order.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"

/* The arguments in a string are ended by this. */
#define SEPARATOR "\3"
#define ANY_ARGUMENT "_"
#define MAX_SHORT_LENGTH 72
/* Only so many of the first arguments can be left out. */
#define MAX_POSITIONS 16

/* From the least to the most. */
static const struct detail {
	unsigned levels; /* of nested arguments */
	bool has_scopes;
} details[] = { { 0, false }, { 1, false },	   { 0, true },	      { 2, false },
		{ 3, false }, { UINT_MAX, false }, { UINT_MAX, true } };

char *instance_arguments(const char *symbol)
{
	AUTO_FREE char *name = demangle_with_marks(symbol);
	VECTOR(char) text = { 0 };
	int depth = 0, brackets = 0;

	for (const char *at = name ?: ""; *at; at++) {
		const bool is_comma = depth == 1 && !brackets && text_starts_with(at, ", ");

		brackets += depth ? !!strchr("([", *at) - !!strchr(")]", *at) : 0;
		depth -= *at == *ARGUMENTS_END;
		if (is_comma || (*at == *ARGUMENTS_END && !depth))
			vector_push(&text, *SEPARATOR);
		else if (depth > 0)
			vector_push(&text, *at);
		depth += *at == *ARGUMENTS_BEGIN;
		at += is_comma;
	}
	vector_push(&text, '\0');
	return text.items;
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

/* Appends one argument, and returns what follows it. A lambda keeps its scope, which is its name.
 */
static const char *put_argument(byte_buffer *text, const char *at, struct detail detail)
{
	const size_t start = text->count;

	for (unsigned depth = 0; *at && *at != *SEPARATOR; at++) {
		const bool begins = *at == *ARGUMENTS_BEGIN, ends = *at == *ARGUMENTS_END;

		depth += begins;
		if (depth <= detail.levels && !detail.has_scopes && text_starts_with(at, "::") &&
		    is_in_name(at[2]) && text->count > start &&
		    is_in_name((char)vector_last(text))) {
			while (text->count > start && is_in_name((char)vector_last(text)))
				text->count--;
			at++;
		} else if (depth <= detail.levels) {
			vector_push(text, begins ? '<' : ends ? '>' : (uint8_t)*at);
		}
		depth -= ends && depth;
	}
	return at + (*at != '\0');
}

/* The omitted positions have a bit each. */
static char *shorten(const char *arguments, struct detail detail, unsigned omitted)
{
	byte_buffer text = { 0 };
	size_t length = 0;

	for (unsigned position = 0; *arguments; position++) {
		put_bytes(&text, ", ", position ? 2 : 0);
		if (position < MAX_POSITIONS && omitted & 1U << position) {
			put_bytes(&text, ANY_ARGUMENT, strlen(ANY_ARGUMENT));
			arguments += strcspn(arguments, SEPARATOR);
			arguments += *arguments != '\0';
		} else {
			arguments = put_argument(&text, arguments, detail);
			length = text.count;
		}
	}
	text.count = length;
	vector_push(&text, '\0');
	return (char *)text.items;
}

static size_t count_distinct(char *const *arguments, size_t count, struct detail detail,
			     unsigned omitted)
{
	char **texts = NEW_ARRAY(char *, count + 1);
	size_t distinct = 0;

	for (size_t i = 0; i < count; i++)
		texts[i] = shorten(arguments[i], detail, omitted);
	qsort(texts, count, sizeof(*texts), compare_texts);
	for (size_t i = 0; i < count; i++)
		distinct += !i || strcmp(texts[i - 1], texts[i]) != 0;
	words_destroy(texts);
	return distinct;
}

void shorten_instances(char **arguments, size_t count)
{
	const size_t all = count_distinct(arguments, count, details[COUNT_OF(details) - 1], 0);
	const struct detail *detail = details;
	unsigned omitted = 0, positions = 0;

	while (count_distinct(arguments, count, *detail, 0) < all)
		detail++;
	for (size_t i = 0; i < count; i++) {
		unsigned own = 0;

		for (const char *at = arguments[i]; (at = strchr(at, *SEPARATOR)); at++)
			own++;
		positions = MAX(positions, MIN(own, MAX_POSITIONS));
	}
	while (positions--)
		if (count_distinct(arguments, count, *detail, omitted | 1U << positions) == all)
			omitted |= 1U << positions;
	for (size_t i = 0; i < count; i++) {
		char *text = shorten(arguments[i], *detail, omitted);

		if (all == 1 || strlen(text) > MAX_SHORT_LENGTH)
			*text = '\0';
		free(arguments[i]);
		arguments[i] = text;
	}
}

/* Whether the text begins with the argument, in some detail. Moves both past it if so. */
static bool take_argument(const char **arguments, const char **text)
{
	for (size_t i = COUNT_OF(details) + 1; i--;) {
		AUTO_FREE byte_buffer own = { 0 };
		const char *rest = put_argument(&own, *arguments, details[i ? i - 1 : 0]);

		own.count *= i != 0;
		put_bytes(&own, ANY_ARGUMENT, i ? 0 : strlen(ANY_ARGUMENT));

		const char *after = *text + MIN(own.count, strlen(*text));

		if ((own.count && strncmp(*text, (const char *)own.items, own.count) != 0) ||
		    (*after && !text_starts_with(after, ", ")))
			continue;
		*text = after + (*after ? strlen(", ") : 0);
		*arguments = rest;
		return true;
	}
	return false;
}

bool is_instance_with(const char *symbol, const char *text)
{
	AUTO_FREE char *arguments = instance_arguments(symbol);

	for (const char *rest = arguments; *text;)
		if (!*rest || !take_argument(&rest, &text))
			return false;
	return true;
}
