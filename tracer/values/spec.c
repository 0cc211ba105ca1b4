#include "values/spec_parts.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "values/type.h"

#define HIGHEST_NUMBER 100
#define HIGHEST_STACK_WORD 1000

/* Each part's parser moves past it, and returns what is wrong with it or NULL. */
typedef const char *part_parser(const char **at, struct value_spec *spec);

static bool skip(const char **at, const char *prefix)
{
	bool found = text_starts_with(*at, prefix);

	*at += found ? strlen(prefix) : 0;
	return found;
}

static bool take_number(const char **at, int base, unsigned long most, unsigned long *number)
{
	char *end;

	if (!(base == 16 ? isxdigit((unsigned char)**at) : isdigit((unsigned char)**at)))
		return false;
	*number = strtoul(*at, &end, base);
	*at = end;
	return *number <= most;
}

bool value_spec_is_meant(const char *word)
{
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
	if (!take_number(at, 10, HIGHEST_NUMBER, &number) || !number)
		return "arguments are numbered from 1 to 100, as in arg1";
	spec->index = (unsigned)number - 1;
	return NULL;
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
	spec->size = bits == 80 ? X87_SIZE : (unsigned)bits / 8;
	if (spec->format == 'f')
		return bits == 32 || bits == 64 || bits == 80 ? NULL :
								"a float has 32, 64 or 80 bits";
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

static bool skip_register(const char **at, const char *name)
{
	bool found = !strcasecmp(*at, name);

	*at += found ? strlen(name) : 0;
	return found;
}

static const char *parse_place(const char **at, struct value_spec *spec)
{
	static const char *const names[] = {
		[SOURCE_RAX] = "rax",
		[SOURCE_RCX] = "rcx",
		[SOURCE_RDX] = "rdx",
		[SOURCE_RSI] = "rsi",
		[SOURCE_RDI] = "rdi",
		[SOURCE_R8] = "r8",
		[SOURCE_R9] = "r9",
		[SOURCE_R10] = "r10",
		[SOURCE_R11] = "r11",
		[FTR_SOURCE_VECTOR] = "xmm0",
		"xmm1",
		"xmm2",
		"xmm3",
		"xmm4",
		"xmm5",
		"xmm6",
		"xmm7",
	};
	unsigned long word;

	if (!skip(at, "%"))
		return NULL;
	if (skip(at, "stack")) {
		skip(at, "+");
		if (!take_number(at, 10, HIGHEST_STACK_WORD, &word) || !word)
			return "stack words are numbered from 1 to 1000, as in %stack+1";
		if (spec->subject == SUBJECT_RESULT)
			return "a result is never on the stack";
		spec->place = place_on_stack((uint32_t)(word - 1) * WORD_SIZE);
	}
	for (size_t i = 0; i < COUNT_OF(names) && !place_is_known(&spec->place); i++)
		if (names[i] && skip_register(at, names[i]))
			spec->place = place_in_register((uint8_t)i);
	spec->place.as_asked = true;
	return place_is_known(&spec->place) ?
		       NULL :
		       "the places are rdi, rsi, rdx, rcx, r8 to r11, rax, xmm0 to xmm7 and stack+N";
}

static const char *check_whole(const char **at, struct value_spec *spec)
{
	bool is_direct = !spec->has_offset && !spec->path.count;

	if (**at)
		return "the order is argN, +OFFSET or ->FIELD, /FORMAT, %PLACE";
	if (is_direct && spec->size == X87_SIZE && spec->place.piece_count)
		return "an 80-bit float does not fit in that register";
	if (is_direct && spec->format == 'f' && spec->subject == SUBJECT_INTEGER &&
	    !place_is_known(&spec->place))
		return "floating arguments are counted apart, as fparg1, fparg2 and so on";
	return NULL;
}

struct value_spec *value_spec_create(const char *option, const char *word)
{
	static part_parser *const parsers[] = { parse_subject, parse_offset, parse_path,
						parse_format,  parse_place,  check_whole };
	struct value_spec *spec = NEW(struct value_spec);
	const char *at = word, *problem = NULL;

	for (size_t i = 0; i < COUNT_OF(parsers) && !problem; i++)
		problem = parsers[i](&at, spec);
	if (!problem)
		return spec;
	say("%s: bad value '%s': %s", option, word, problem);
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
	free(spec);
}

bool value_spec_is_result(const struct value_spec *spec)
{
	return spec->subject == SUBJECT_RESULT;
}
