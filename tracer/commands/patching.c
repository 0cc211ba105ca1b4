/* The options that choose what to trace beyond the hooks that were compiled in. */
#include "base/text.h"
#include "commands/commands.h"

static const struct choice syntaxes[] = { { "regex", SYNTAX_REGEX },
					  { "glob", SYNTAX_GLOB },
					  { 0 } };

static bool add_argument(void *field, const char *text, const struct option_spec *spec)
{
	vector_push((argument_list *)field, (struct argument){ spec, text });
	return true;
}

const struct option_spec patch_specs[] = {
	{ "patch", 'P', "PATTERN",
	  "instrument these functions of the executable, or\nof a library with PATTERN@MODULE; . is all",
	  add_argument, .offset = offsetof(struct patch_options, rules) },
	{ "unpatch", 'U', "PATTERN", "but not these; also removes a -pg hook", add_argument,
	  .offset = offsetof(struct patch_options, rules) },
	{ "match", 0, "SYNTAX", "patterns are regex (default) or glob", set_choice,
	  .offset = offsetof(struct patch_options, syntax), .choices = syntaxes },
	{ 0 },
};

static bool add_rules(struct patch_choice *choice, const struct argument *argument,
		      enum pattern_syntax syntax)
{
	AUTO_FREE char *list = text_copy(argument->text);

	for (char *rest = list, *item; (item = strsep(&rest, ";"));) {
		struct patch_rule rule = { .patches = argument->spec->letter == 'P' };
		const char *name = strsep(&item, "@");

		if (!*name && !item && name != list)
			continue;
		if (!pattern_init(&rule.pattern, argument->spec->name, name, item, syntax))
			return false;
		vector_push(&choice->rules, rule);
	}
	return true;
}

void make_patch_choice(struct patch_choice *choice, struct patch_options *options)
{
	vector_each(argument, &options->rules)
		if (!add_rules(choice, argument, options->syntax))
			exit(STATUS_USAGE);
	vector_deinit(&options->rules);
	if (choice->no_libcall && choice->nest_libcall) {
		say("--no-libcall cannot go with --nest-libcall");
		exit(STATUS_USAGE);
	}
}
