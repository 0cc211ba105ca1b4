#include "commands/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/text.h"

#define HELP_COLUMN 30
/* getopt_long returns this plus the index of a long option. */
#define LONG_OPTION 256

struct known_option {
	const struct option_spec *spec;
	void *field;
};

struct parser {
	const struct command *command;
	VECTOR(struct known_option) known;
	VECTOR(struct option) longs;
	byte_buffer letters;
};

static const struct option_spec help_spec = { "help", 'h', .help = "show this help" };

bool set_flag(void *field, const char *text, const struct option_spec *spec)
{
	return *(bool *)field = true;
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

static const struct choice *find_choice(const struct choice *choice, const char *text,
					size_t length)
{
	while (choice->name &&
	       (strlen(choice->name) != length || strncmp(choice->name, text, length) != 0))
		choice++;
	return choice->name ? choice : NULL;
}

bool choose(const char *option, const struct choice *choices, const char *text, size_t length,
	    int *value)
{
	const struct choice *found = find_choice(choices, text, length);
	AUTO_FREE byte_buffer names = { 0 };

	if (found) {
		*value = found->value;
		return true;
	}
	/* A choice with the value of the one before is another spelling of it. */
	for (const struct choice *choice = choices; choice->name; choice++) {
		if (choice == choices || choice->value != choice[-1].value) {
			put_bytes(&names, ", ", names.count ? 2 : 0);
			put_bytes(&names, choice->name, strlen(choice->name));
		}
	}
	return fail("bad value '%.*s' for --%s; choose from %.*s", (int)length, text, option,
		    (int)names.count, names.items);
}

bool parse_fields(const struct choice *choices, const char *text, uint32_t *fields)
{
	bool all = !strcmp(text, "all");

	if (*text == '+')
		text++;
	else
		*fields = 0;
	for (const struct choice *choice = choices; all && choice->name; choice++)
		*fields |= 1U << choice->value;
	if (all || !strcmp(text, "none"))
		return true;
	do {
		size_t length = strcspn(text, ",");
		int field;

		if (!choose("output-fields", choices, text, length, &field))
			return false;
		*fields |= 1U << field;
		text += length;
	} while (*text++);
	return true;
}

bool parse_positive(const char *option, const char *text, size_t length, uint64_t limit,
		    uint64_t *value)
{
	*value = length && strspn(text, "0123456789") == length ? strtoull(text, NULL, 10) : 0;
	return (*value && *value <= limit) ||
	       fail("bad value '%.*s' for --%s; give a whole number from 1 to %" PRIu64,
		    (int)length, text, option, limit);
}

static void print_help(const struct parser *parser)
{
	const struct command *command = parser->command;

	printf("usage: ftr %s [options]%s%s\n\n%s.\n\nOptions:\n", command->name,
	       *command->operands ? " " : "", command->operands, command->summary);
	vector_each(option, &parser->known) {
		const struct option_spec *spec = option->spec;
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->argument ?: "");
		for (const char *line = spec->help; *line; width = 0) {
			int length = (int)strcspn(line, "\n");

			printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
			line += length + (line[length] != 0);
		}
	}
	printf("\nExamples:\n%s", command->examples);
}

static bool is_known(const struct parser *parser, const struct option_spec *spec)
{
	vector_each(option, &parser->known)
		if (!strcmp(option->spec->name, spec->name))
			return true;
	return false;
}

static void add_option(struct parser *parser, const struct option_spec *spec, void *field)
{
	int argument = spec->implied  ? optional_argument :
		       spec->argument ? required_argument :
					no_argument;

	vector_push(&parser->longs, (struct option){ spec->name, argument, NULL,
						     LONG_OPTION + (int)parser->known.count });
	vector_push(&parser->known, (struct known_option){ spec, field });
	if (spec->letter)
		vector_push(&parser->letters, (uint8_t)spec->letter);
	if (spec->letter && spec->argument)
		vector_push(&parser->letters, ':');
}

static const struct known_option *find_option(const struct parser *parser, int code)
{
	vector_each(option, &parser->known)
		if (code && (code == option->spec->letter ||
			     code == LONG_OPTION + (option - parser->known.items)))
			return option;
	return NULL;
}

static bool refuse_unknown(const struct parser *parser, const char *word)
{
	return fail("unknown option '%.*s'; see 'ftr %s --help'", (int)strcspn(word, "="), word,
		    parser->command->name);
}

static bool refuse(const struct parser *parser, int code, char **argv)
{
	const struct known_option *option = find_option(parser, optopt);

	if (option)
		return fail(code == ':' ? "--%s needs a value" : "--%s takes no value",
			    option->spec->name);
	return refuse_unknown(parser,
			      optopt ? (char[]){ '-', (char)optopt, '\0' } : argv[optind - 1]);
}

static bool take_option(const struct parser *parser, int code, char **argv)
{
	const struct known_option *option = find_option(parser, code);

	if (!option)
		return refuse(parser, code, argv);

	const struct option_spec *spec = option->spec;
	const char *word = argv[optind - 1 - (optarg == argv[optind - 1])], *value = optarg;

	/* An abbreviation would stop working as soon as a new option shared it. */
	if (code >= LONG_OPTION && strcspn(word + 2, "=") != strlen(spec->name))
		return refuse_unknown(parser, word);
	if (spec == &help_spec) {
		print_help(parser);
		exit(EXIT_SUCCESS);
	}
	if (!value && spec->implied) {
		bool given = argv[optind] &&
			     find_choice(spec->choices, argv[optind], strlen(argv[optind]));

		value = given ? argv[optind++] : spec->implied;
	}
	return spec->set(option->field, value, spec);
}

static bool check_operands(const struct command *command, enum operands operands, char **words)
{
	size_t most = operands == OPERANDS_NONE ? 0 : 1;

	if (!words[0] && (operands == OPERANDS_ONE || operands == OPERANDS_PROGRAM))
		return fail("%s needs a program; see 'ftr %s --help'", command->name,
			    command->name);
	if (operands != OPERANDS_PROGRAM && words[0] && words[most])
		return fail("unexpected argument '%s'%s; see 'ftr %s --help'", words[most],
			    most ? "" : " (a trace is named with -d)", command->name);
	return true;
}

char **options_parse(const struct command *command, const struct option_group *groups,
		     enum operands operands, int argc, char **argv)
{
	struct parser parser = { .command = command };
	bool good = true;

	put_bytes(&parser.letters, "+", operands == OPERANDS_PROGRAM);
	vector_push(&parser.letters, ':');
	for (const struct option_group *group = groups; group->specs; group++)
		for (const struct option_spec *spec = group->specs; spec->name; spec++)
			if (!is_known(&parser, spec))
				add_option(&parser, spec, (char *)group->values + spec->offset);
	add_option(&parser, &help_spec, NULL);
	vector_push(&parser.longs, (struct option){ 0 });
	vector_push(&parser.letters, '\0');
	for (int code; good && (code = getopt_long(argc, argv, (char *)parser.letters.items,
						   parser.longs.items, NULL)) != -1;)
		good = take_option(&parser, code, argv);
	vector_deinit(&parser.known);
	vector_deinit(&parser.longs);
	vector_deinit(&parser.letters);
	if (!good || !check_operands(command, operands, argv + optind))
		exit(STATUS_USAGE);
	return argv + optind;
}
