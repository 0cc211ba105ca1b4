#include "values/spec_internal.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "values/abi/abi.h"

#define MAX_NUMBER 100
#define MAX_STACK_WORD 1000

/*
 * Each parser moves past its part of the spec, and returns what is wrong with that part, or NULL.
 */
typedef const char *part_parser(const char **at, struct value_spec *spec);

static bool skip(const char **at, const char *prefix)
{
	bool found = text_starts_with(*at, prefix);

	*at += found ? strlen(prefix) : 0;
	return found;
}

static bool take_number(const char **at, int base, unsigned long max, unsigned long *number)
{
	char *end;

	if (!(base == 16 ? isxdigit((unsigned char)**at) : isdigit((unsigned char)**at)))
		return false;
	*number = strtoul(*at, &end, base);
	*at = end;
	return *number <= max;
}

bool value_spec_is_meant(const char *word)
{
	if (*word == '(')
		return true;
	if (skip(&word, "arg") || skip(&word, "fparg"))
		word += strspn(word, "0123456789");
	else if (!skip(&word, "retval"))
		return false;
	return !isalpha((unsigned char)*word) && *word != '_';
}

static const char *parse_subject(const char **at, struct value_spec *spec)
{
	unsigned long number;

	if (skip(at, "retval")) {
		spec->subject = SUBJECT_RESULT;
		return NULL;
	}
	spec->subject = skip(at, "fp") ? SUBJECT_FLOAT : SUBJECT_INTEGER;
	if (!skip(at, "arg"))
		return "a value is argN, fpargN or retval";
	if (!take_number(at, 10, MAX_NUMBER, &number) || !number)
		return "arguments are numbered from 1 to 100, as in arg1";
	spec->index = (unsigned)number - 1;
	return NULL;
}

/* As in C: ((struct shape *)arg1). */
static const char *parse_cast_subject(const char **at, struct value_spec *spec)
{
	static const char usage[] = "a cast is written as in ((struct shape*)arg1)->sides";

	if (**at != '(')
		return parse_subject(at, spec);
	if (!skip(at, "((") || !strchr(*at, '*'))
		return usage;

	AUTO_FREE char *written = must(strndup(*at, strcspn(*at, "*")));
	const char *type = text_trim(written);

	*at = strchr(*at, '*') + 1;
	while (skip(&type, "const ") || skip(&type, "struct ") || skip(&type, "union ") ||
	       skip(&type, "class ") || skip(&type, " "))
		continue;
	spec->cast = text_copy(type);
	*at += strspn(*at, " ");
	if (!*type || !skip(at, ")"))
		return usage;
	*at += strspn(*at, " ");
	return parse_subject(at, spec)				    ?:
		       skip(at, ")") && text_starts_with(*at, "->") ? NULL :
								      usage;
}

static const char *parse_offset(const char **at, struct value_spec *spec)
{
	bool negative = **at == '-' && (*at)[1] != '>';
	unsigned long number;

	if (**at != '+' && !negative)
		return NULL;
	++*at;
	if (spec->subject == SUBJECT_FLOAT)
		return "an offset needs a pointer, so use argN";
	if (!take_number(at, skip(at, "0x") ? 16 : 10, INT32_MAX, &number))
		return "an offset is a number of bytes below 2 GB, as in arg1+16 or arg1+0x10";
	spec->has_offset = true;
	spec->offset = negative ? -(int32_t)number : (int32_t)number;
	return NULL;
}

static bool is_in_name(unsigned char letter)
{
	return isalnum(letter) || letter == '_' || letter == '$' || letter >= 0x80;
}

static const char *parse_path(const char **at, struct value_spec *spec)
{
	while (skip(at, "->") || skip(at, ".")) {
		const char *name = *at;

		while (is_in_name((unsigned char)**at))
			++*at;
		if (*at == name)
			return "a field's name is missing, as in arg1->name";
		if (spec->has_offset)
			return "give an offset or fields, not both";
		vector_push(&spec->path, must(strndup(name, (size_t)(*at - name))));
	}
	return NULL;
}

static const char *parse_size(const char **at, struct value_spec *spec)
{
	unsigned long bits = 0;

	if (!isdigit((unsigned char)**at))
		return NULL;
	take_number(at, 10, UINT8_MAX, &bits);
	spec->size = bits == ABI.long_double_bits ? LONG_DOUBLE_SIZE : (unsigned)bits / 8;
	if (spec->format == 'f')
		return bits == 32 || bits == 64 || bits == ABI.long_double_bits ? NULL :
										  ABI.bad_float;
	if (spec->format && strchr("sSp", spec->format))
		return "the formats s, S and p take no size";
	return bits == 8 || bits == 16 || bits == 32 || bits == 64 ?
		       NULL :
		       "an integer has 8, 16, 32 or 64 bits";
}

static const char *parse_format(const char **at, struct value_spec *spec)
{
	bool is_float = spec->subject == SUBJECT_FLOAT && !spec->path.count;

	if (!skip(at, "/"))
		return NULL;
	if (**at && strchr("diuxocsSpf", **at))
		spec->format = *(*at)++;
	else if (!isdigit((unsigned char)**at))
		return "the formats are d, i, u, x, o, c, s, S, p and f";
	else if (is_float)
		spec->format = 'f';
	if (is_float && spec->format != 'f' && spec->format != 'x')
		return "a floating argument has the format f, or x for its bits";
	return parse_size(at, spec);
}

/* The name runs to the end of the spec. */
static struct place register_named(const char *name)
{
	const size_t prefix = strlen(ABI.vector_name);

	for (size_t i = 0; i < COUNT_OF(ABI.names); i++)
		if (ABI.names[i] && !strcasecmp(name, ABI.names[i]))
			return place_in_register((uint8_t)i);
	if (!strncasecmp(name, ABI.vector_name, prefix) && name[prefix] >= '0' &&
	    name[prefix] < '0' + VECTOR_REGISTERS && !name[prefix + 1])
		return place_in_register((uint8_t)(FTR_SOURCE_VECTOR + name[prefix] - '0'));
	return place_unknown(NULL);
}

static const char *parse_place(const char **at, struct value_spec *spec)
{
	unsigned long word;

	if (!skip(at, "%"))
		return NULL;
	if (skip(at, "stack")) {
		skip(at, "+");
		if (!take_number(at, 10, MAX_STACK_WORD, &word) || !word)
			return "stack words are numbered from 1 to 1000, as in %stack+1";
		if (spec->subject == SUBJECT_RESULT)
			return "a result is never on the stack";
		spec->place = place_on_stack((uint32_t)(word - 1) * WORD_SIZE);
	} else {
		spec->place = register_named(*at);
		*at += strlen(*at);
	}
	spec->place.is_explicit = true;
	return place_is_known(&spec->place) ? NULL : ABI.bad_place;
}

static const char *check_whole(const char **at, struct value_spec *spec)
{
	bool is_direct = !spec->has_offset && !spec->path.count;

	if (**at)
		return "the order is argN, +OFFSET or ->FIELD, /FORMAT, %PLACE";
	if (is_direct && spec->size == LONG_DOUBLE_SIZE && spec->place.piece_count &&
	    (spec->place.piece_count == 1 || ABI.long_double_result == FTR_SOURCE_X87))
		return "a long double does not fit in that register";
	if (is_direct && spec->format == 'f' && spec->subject == SUBJECT_INTEGER &&
	    !place_is_known(&spec->place))
		return "floating arguments are counted apart, as fparg1, fparg2 and so on";
	return NULL;
}

static char *name_of(const struct value_spec *spec, const char *word)
{
	char *name = spec->subject == SUBJECT_RESULT ?
			     text_copy("retval") :
			     text_format("%sarg%u", spec->subject == SUBJECT_FLOAT ? "fp" : "",
					 spec->index + 1);

	if (spec->cast) {
		AUTO_FREE char *subject = name;

		name = text_format("((%s*)%s)", spec->cast, subject);
	}
	if (spec->has_offset)
		text_append(&name, "%+d", spec->offset);
	vector_each(field, &spec->path)
		text_append(&name, "->%s", *field);
	if (strchr(word, '%'))
		text_append(&name, "%s", strchr(word, '%'));
	return name;
}

struct value_spec *value_spec_create(const char *option, const char *word)
{
	static part_parser *const parsers[] = { parse_cast_subject, parse_offset, parse_path,
						parse_format,	    parse_place,  check_whole };
	struct value_spec *spec = NEW(struct value_spec);
	const char *at = word, *problem = NULL;

	for (size_t i = 0; i < COUNT_OF(parsers) && !problem; i++)
		problem = parsers[i](&at, spec);
	if (!problem) {
		spec->name = name_of(spec, word);
		return spec;
	}
	log_message("%s: bad value '%s': %s", option, word, problem);
	value_spec_destroy(spec);
	return NULL;
}

void value_spec_destroy(struct value_spec *spec)
{
	if (!spec)
		return;
	vector_each(name, &spec->path)
		free(*name);
	vector_deinit(&spec->path);
	free(spec->cast);
	free(spec->name);
	free(spec);
}

const char *value_spec_name(const struct value_spec *spec)
{
	return spec->name;
}

void value_spec_make_operand(struct value_spec *spec, bool is_text)
{
	spec->is_operand = true;
	if (is_text && !spec->format && !spec->size)
		spec->format = 's';
}

bool value_spec_is_operand(const struct value_spec *spec)
{
	return spec->is_operand;
}

bool value_spec_has_cast(const struct value_spec *spec)
{
	return spec->cast;
}

bool value_spec_is_result(const struct value_spec *spec)
{
	return spec->subject == SUBJECT_RESULT;
}

unsigned value_spec_index(const struct value_spec *spec)
{
	return spec->index;
}

bool value_spec_suits_python(const struct value_spec *spec)
{
	return spec->subject != SUBJECT_FLOAT && !spec->has_offset && !spec->path.count &&
	       !place_is_known(&spec->place) && strchr("diusSf", spec->format);
}
