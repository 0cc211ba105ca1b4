#include "options/options.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"
#include "options/completion.h"
#include "options/option_file.h"
#include "options/uftrace_advice.h"

/* The command line, or an option file. getopt could not be left in one and go on in another. */
struct input {
	char **next;
	const struct option_file *file; /* or NULL */
};

struct parser {
	const struct command *command;
	known_options known;
	struct input input;
	VECTOR(struct input) interrupted; /* by --opt-file */
};

static const struct option_spec help_spec = { "help", 'h', .help = "show this help" };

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

/* Returns NULL after the last word of the command line. */
static char *take_word(struct parser *parser)
{
	while (!*parser->input.next && parser->interrupted.count)
		parser->input = parser->interrupted.items[--parser->interrupted.count];
	option_file_blame(*parser->input.next);
	return *parser->input.next ? *parser->input.next++ : NULL;
}

static bool enter_file(void *field, const char *text, const struct option_spec *spec)
{
	struct parser *parser = field;
	const char *path;
	const struct option_file *file =
		set_text(&path, text, spec) ? option_file_read(path, parser->input.file) : NULL;

	if (!file)
		return false;
	vector_push(&parser->interrupted, parser->input);
	parser->input = (struct input){ option_file_words(file), file };
	return true;
}

static const struct option_spec file_spec = { "opt-file", 0, "FILE",
					      "read options from FILE, as if typed here",
					      .set = enter_file };

/* The value is what was attached to the option, or NULL. */
static bool take_option(struct parser *parser, const struct known_option *option, const char *value)
{
	const struct option_spec *spec = option->spec;
	const char *next = *parser->input.next;

	if (value && !spec->argument)
		return fail("--%s takes no value", spec->name);
	if (!value && spec->implied && !option_takes_next(spec, next))
		value = spec->implied;
	if (!value && spec->argument) {
		if (!next)
			return fail("--%s needs a value", spec->name);
		value = take_word(parser);
	}
	if (spec == &help_spec) {
		print_command_help(parser->command, &parser->known);
		exit(EXIT_SUCCESS);
	}
	return spec->set(option->field, value, spec);
}

static bool refuse(const struct parser *parser, const char *dashes, const char *name, size_t length,
		   const char *advice)
{
	if (advice)
		return fail("%s has no option '%s%.*s'; %s", parser->command->name, dashes,
			    (int)length, name, advice);
	return fail("unknown option '%s%.*s'; see 'ftr %s --help'", dashes, (int)length, name,
		    parser->command->name);
}

static bool take_long(struct parser *parser, const char *name)
{
	size_t length = strcspn(name, "=");
	const struct known_option *option = find_long_option(&parser->known, name, length);

	if (!option)
		return refuse(parser, "--", name, length, advice_for_option(name, length));
	return take_option(parser, option, name[length] ? name + length + 1 : NULL);
}

static bool take_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct known_option *option = find_short_option(&parser->known, *letters);
		uint32_t code;

		if (!option)
			return refuse(parser, "-", letters, text_decode(letters, &code) ?: 1,
				      advice_for_letter(*letters));
		if (option->spec->argument)
			return take_option(parser, option, letters[1] ? letters + 1 : NULL);
		if (!take_option(parser, option, NULL))
			return false;
	}
	return true;
}

/* Leaves only the operands in the list. */
static bool take_arguments(struct parser *parser, enum operands operands, char **words)
{
	bool options_ended = false;

	parser->input.next = words;
	for (char *word; (word = take_word(parser));) {
		bool is_end = !options_ended && !strcmp(word, "--");

		if (!options_ended && !is_end && word[0] == '-' && word[1]) {
			if (word[1] == '-' ? !take_long(parser, word + 2) :
					     !take_letters(parser, word + 1))
				return false;
		} else if (parser->input.file) {
			return fail(
				"'%s' is not an option; quote a value that has spaces, and give "
				"any program on the command line",
				word);
		} else {
			options_ended |= is_end || operands >= OPERANDS_PROGRAM;
			if (!is_end)
				*words++ = word;
		}
	}
	*words = NULL;
	return true;
}

size_t most_operands(enum operands operands)
{
	if (operands >= OPERANDS_ANY)
		return SIZE_MAX;
	return operands == OPERANDS_NONE ? 0 : operands == OPERANDS_PAIR ? 2 : 1;
}

static bool check_operands(const struct command *command, enum operands operands, char **words)
{
	size_t most = most_operands(operands);

	if (!words[0] && (operands == OPERANDS_ONE || operands == OPERANDS_PROGRAM))
		return fail("%s needs a program; see 'ftr %s --help'", command->name,
			    command->name);
	for (size_t i = 0; words[i]; i++)
		if (i == most)
			return fail("unexpected argument '%s'%s; see 'ftr %s --help'", words[i],
				    most ? "" : " (a trace is named with -d)", command->name);
	return true;
}

char **options_parse(const struct command *command, const struct option_group *groups,
		     enum operands operands, int argc, char **argv)
{
	struct parser parser = { .command = command };

	for (const struct option_group *group = groups; group->specs; group++)
		for (const struct option_spec *spec = group->specs; spec->name; spec++)
			known_options_add(&parser.known, spec,
					  (char *)group->values + spec->offset);
	known_options_add(&parser.known, &file_spec, &parser);
	known_options_add(&parser.known, &help_spec, NULL);
	if (argc > 1 && !strcmp(argv[1], COMPLETE_OPTION)) {
		complete_arguments(command, &parser.known, operands, argv + 2);
		vector_deinit(&parser.known);
		exit(EXIT_SUCCESS);
	}

	bool good = take_arguments(&parser, operands, argv + 1);

	vector_deinit(&parser.known);
	vector_deinit(&parser.interrupted);
	if (!good || !check_operands(command, operands, argv + 1))
		exit(STATUS_USAGE);
	return argv + 1;
}
