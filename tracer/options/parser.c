#include "options/parser.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "options/completion.h"
#include "options/help.h"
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

/* A process has one command line. */
static const struct command *running;
static option_list given;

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

/* Each is listed once, since a file may give one thousands of times, and all pairs are checked. */
static void note_given(const struct option_spec *spec)
{
	vector_each(earlier, &given)
		if (*earlier == spec)
			return;
	vector_push(&given, spec);
}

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
	note_given(spec);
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

static bool check_operands(const struct command *command, enum operands operands, char **words)
{
	size_t max = max_operands(operands);

	if (!words[0] && (operands == OPERANDS_ONE || operands == OPERANDS_PROGRAM))
		return fail("%s needs a program; see 'ftr %s --help'", command->name,
			    command->name);
	for (size_t i = 0; words[i]; i++)
		if (i == max)
			return fail("unexpected argument '%s'%s; see 'ftr %s --help'", words[i],
				    max ? "" : " (a trace is named with -d)", command->name);
	return true;
}

const struct command *running_command(void)
{
	return running;
}

const option_list *given_options(void)
{
	return &given;
}

bool options_exclude(const char *other, const char *names)
{
	vector_each(spec, &given)
		if (is_listed((*spec)->name, names))
			return fail("--%s cannot go with %s", (*spec)->name, other);
	return true;
}

static bool check_exclusions(void)
{
	vector_each(other, &given) {
		AUTO_FREE char *name = text_format("--%s", (*other)->name);

		vector_each(spec, &given)
			if (is_listed((*other)->name, (*spec)->excludes))
				return options_exclude(name, (*spec)->name);
	}
	return true;
}

/* Of two options with one name, the first counts. */
static void add_known(known_options *known, const struct option_spec *spec, void *field)
{
	if (!find_long_option(known, spec->name, strlen(spec->name)))
		vector_push(known, (struct known_option){ spec, field });
}

char **options_parse(const struct command *command, const struct option_group *groups,
		     enum operands operands, int argc, char **argv)
{
	struct parser parser = { .command = command };

	running = command;
	given.count = 0;
	for (const struct option_group *group = groups; group->specs; group++)
		for (const struct option_spec *spec = group->specs; spec->name; spec++)
			add_known(&parser.known, spec, (char *)group->values + spec->offset);
	add_known(&parser.known, &file_spec, &parser);
	add_known(&parser.known, &help_spec, NULL);
	if (argc > 1 && !strcmp(argv[1], COMPLETE_OPTION)) {
		complete_arguments(command, &parser.known, operands, argv + 2);
		vector_deinit(&parser.known);
		exit(EXIT_SUCCESS);
	}

	bool good = take_arguments(&parser, operands, argv + 1);

	vector_deinit(&parser.known);
	vector_deinit(&parser.interrupted);
	if (!good || !check_operands(command, operands, argv + 1) || !check_exclusions())
		exit(STATUS_USAGE);
	return argv + 1;
}
