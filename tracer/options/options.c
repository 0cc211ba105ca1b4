#include "options/options.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"

bool set_flag(void *field, const char *text, const struct option_spec *spec)
{
	return *(bool *)field = true;
}

bool set_count(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive(spec->name, text, strlen(text), INT32_MAX, field);
}

bool set_text(void *field, const char *text, const struct option_spec *spec)
{
	*(const char **)field = text;
	return *text || fail("--%s needs a value, and was given an empty one", spec->name);
}

bool set_choice(void *field, const char *text, const struct option_spec *spec)
{
	return choose(spec->name, spec->choices, text, strlen(text), field);
}

const struct choice *find_choice(const struct choice *choices, const char *text, size_t length)
{
	const struct choice *choice = choices;

	while (choice->name &&
	       (strlen(choice->name) != length || strncmp(choice->name, text, length) != 0))
		choice++;
	return choice->name ? choice : NULL;
}

void list_choice_names(const struct choice *choices, choice_names *names)
{
	for (const struct choice *choice = choices; choice->name; choice++)
		if (choice == choices || choice->value != choice[-1].value)
			vector_push(names, choice->name);
}

bool choose(const char *option, const struct choice *choices, const char *text, size_t length,
	    int *value)
{
	const struct choice *found = find_choice(choices, text, length);
	AUTO_FREE choice_names listed = { 0 };
	AUTO_FREE byte_buffer names = { 0 };

	if (found) {
		*value = found->value;
		return true;
	}
	list_choice_names(choices, &listed);
	vector_each(name, &listed) {
		put_bytes(&names, ", ", names.count ? 2 : 0);
		put_bytes(&names, *name, strlen(*name));
	}
	return fail("bad value '%.*s' for --%s; choose from %.*s", (int)length, text, option,
		    (int)names.count, names.items);
}

bool parse_fields(const struct choice *choices, const char *text, uint64_t *fields)
{
	bool all = !strcmp(text, "all");

	if (*text == '+')
		text++;
	else
		*fields = 0;
	for (const struct choice *choice = choices; all && choice->name; choice++)
		*fields |= 1ULL << choice->value;
	if (all || !strcmp(text, "none"))
		return true;
	do {
		size_t length = strcspn(text, ",");
		int field;

		if (!choose("output-fields", choices, text, length, &field))
			return false;
		*fields |= 1ULL << field;
		text += length;
	} while (*text++);
	return true;
}

bool set_fields(void *field, const char *text, const struct option_spec *spec)
{
	uint64_t wide = *(uint32_t *)field;
	bool good = parse_fields(spec->choices, text, &wide);

	*(uint32_t *)field = (uint32_t)wide;
	return good;
}

bool parse_positive(const char *option, const char *text, size_t length, uint64_t limit,
		    uint64_t *value)
{
	*value = length && strspn(text, "0123456789") == length ? strtoull(text, NULL, 10) : 0;
	return (*value && *value <= limit) ||
	       fail("bad value '%.*s' for --%s; give a whole number from 1 to %" PRIu64,
		    (int)length, text, option, limit);
}

size_t max_operands(enum operands operands)
{
	if (operands >= OPERANDS_ANY)
		return SIZE_MAX;
	return operands == OPERANDS_NONE ? 0 : operands == OPERANDS_PAIR ? 2 : 1;
}

const struct known_option *find_long_option(const known_options *known, const char *name,
					    size_t length)
{
	vector_each(option, known)
		if (!strncmp(option->spec->name, name, length) && !option->spec->name[length])
			return option;
	return NULL;
}

const struct known_option *find_short_option(const known_options *known, char letter)
{
	vector_each(option, known)
		if (option->spec->letter == letter)
			return option;
	return NULL;
}

bool option_takes_next(const struct option_spec *spec, const char *next)
{
	if (!spec->implied)
		return spec->argument;
	return next && find_choice(spec->choices, next, strlen(next));
}

bool is_listed(const char *name, const char *names)
{
	const size_t length = strlen(name);

	for (const char *at = names; at && (at = strstr(at, name)); at += length)
		if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}
