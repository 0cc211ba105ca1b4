#include "options/completion.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* What a placeholder in the help stands for. Any other has choices, or cannot be completed. */
static const struct {
	const char *placeholder, *kind;
} placeholders[] = {
	{ "FILE", "files" },	   { "PATH", "files" },
	{ "NEW", "files" },	   { "OLD=NEW", "files" },
	{ "[OLD NEW]", "files" },  { "TRACE...", "files" },
	{ "PROGRAM", "programs" }, { "'OLD COMMAND'", "programs" },
	{ "PID", "pids" },	   { "DIR", "files" },
};

static const char *kind_of(const char *usage)
{
	for (size_t i = 0; i < COUNT_OF(placeholders); i++)
		if (text_starts_with(usage, placeholders[i].placeholder))
			return placeholders[i].kind;
	return "words";
}

/* What is typed from rest on is to be completed. */
static void begin(const char *kind, const char *word, const char *rest)
{
	printf("%s\n%.*s\n", kind, (int)(rest - word), word);
}

static void offer(const char *candidate, const char *typed, const char *description)
{
	if (!text_starts_with(candidate, typed))
		return;
	printf("%s%s", candidate, *description ? "\t" : "");
	for (; *description; description++)
		putchar(*description == '\n' ? ' ' : *description);
	putchar('\n');
}

static bool is_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

bool complete_command_name(const struct command *const *commands, char **words)
{
	bool is_topic = words[0] && words[1] && is_help(words[0]);
	const char *word = words[is_topic] ?: "";
	bool is_version = !is_topic && strlen(word) > 2 && text_starts_with("--version", word);
	bool matches = is_topic || is_version || text_starts_with("help", word);

	for (const struct command *const *command = commands; *command; command++)
		matches |= text_starts_with((*command)->name, word);
	if (!matches || (!is_topic && words[0] && words[1]))
		return false;
	begin("words", word, word);
	if (is_topic && words[2])
		return true;
	for (; *commands; commands++)
		offer((*commands)->name, word, (*commands)->summary);
	if (!is_topic)
		offer(is_version ? "--version" : "help", word,
		      is_version ? "Show the version" : "Show a command's options");
	return true;
}

static const char *after_last(const char *text, char separator)
{
	const char *found = strrchr(text, separator);

	return found ? found + 1 : text;
}

static void complete_value(const struct option_spec *spec, const char *word, const char *value)
{
	AUTO_FREE choice_names names = { 0 };
	bool is_fields = !strcmp(spec->name, "output-fields");
	const char *rest = value;

	if (is_fields || strstr(spec->argument, ",..."))
		rest = after_last(value + (is_fields && *value == '+'), ',');
	else if (!strcmp(spec->argument, "OLD=NEW"))
		rest = after_last(value, '=');
	if (spec->choices)
		list_choice_names(spec->choices, &names);
	if (spec->list_choices)
		spec->list_choices(&names);
	if (is_fields && rest == value) {
		vector_push(&names, "all");
		vector_push(&names, "none");
	}
	begin(kind_of(spec->argument), word, rest);
	vector_each(name, &names)
		offer(*name, rest, "");
}

/*
 * The option in this word that takes a value, or NULL. *value is set to the part of the word that
 * is that value, or to NULL.
 */
static const struct option_spec *option_with_value(const known_options *known, const char *word,
						   const char **value)
{
	const struct known_option *option;

	*value = NULL;
	if (word[1] == '-') {
		const char *end = strchrnul(word, '=');

		option = find_long_option(known, word + 2, (size_t)(end - word - 2));
		*value = *end ? end + 1 : NULL;
		return option && option->spec->argument ? option->spec : NULL;
	}
	while (*++word && (option = find_short_option(known, *word))) {
		if (option->spec->argument) {
			*value = word[1] ? word + 1 : NULL;
			return option->spec;
		}
	}
	return NULL;
}

static void complete_option(const known_options *known, const char *word)
{
	const char *value;
	const struct option_spec *spec = option_with_value(known, word, &value);

	if (spec && value) {
		complete_value(spec, word, value);
		return;
	}
	begin("words", word, word);
	vector_each(option, known) {
		AUTO_FREE char *name = text_format("--%s", option->spec->name);

		offer(name, word, option->spec->help);
		if (word[1] && word[1] == option->spec->letter)
			offer((char[]){ '-', word[1], '\0' }, word, option->spec->help);
	}
}

/* An optional value is completed only while it could still become one of the choices. */
static bool could_be_value(const struct option_spec *spec, const char *word)
{
	for (const struct choice *choice = spec->choices; spec->implied && choice->name; choice++)
		if (text_starts_with(choice->name, word))
			return true;
	return !spec->implied;
}

/* The usage spells out the choices of a second operand, as in "PID on|off". */
static void complete_operand(const char *usage, size_t index, const char *word)
{
	if (!index || !strchr(usage, '|')) {
		begin(kind_of(usage), word, word);
		return;
	}

	AUTO_FREE char *choices = text_copy(after_last(usage, ' '));

	begin("words", word, word);
	for (char *rest = choices, *choice; (choice = strsep(&rest, "|"));)
		offer(choice, word, "");
}

static void complete_program(char **words)
{
	size_t count = 0;

	while (words[count])
		count++;
	printf("arguments %zu\n\n", count);
}

void complete_arguments(const struct command *command, const known_options *known,
			enum operands operands, char **words)
{
	const struct option_spec *awaited = NULL;
	bool options_ended = false;
	size_t given = 0;

	for (; words[0] && words[1]; words++) {
		const char *word = *words, *value;
		bool is_value = awaited && option_takes_next(awaited, word);

		awaited = NULL;
		if (is_value)
			continue;
		if (!options_ended && !strcmp(word, "--")) {
			options_ended = true;
		} else if (!options_ended && word[0] == '-' && word[1]) {
			awaited = option_with_value(known, word, &value);
			awaited = value ? NULL : awaited;
		} else if (operands >= OPERANDS_PROGRAM) {
			complete_program(words);
			return;
		} else {
			given++;
		}
	}

	const char *word = *words ?: "";

	if (awaited && could_be_value(awaited, word))
		complete_value(awaited, word, word);
	else if (!options_ended && *word == '-')
		complete_option(known, word);
	else if (given < max_operands(operands))
		complete_operand(command->operands, given, word);
	else
		begin("words", word, word);
}
