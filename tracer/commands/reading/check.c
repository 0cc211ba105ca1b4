#include "view/check.h"
#include "commands/commands.h"
#include "filter/unmatched.h"

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	enum output_format format = FORMAT_TEXT;
	CLEANUP(chosen_deinit) struct chosen patching = { 0 };
	CLEANUP(patch_choice_deinit) struct patch_choice choice = { 0 };
	const struct option_group groups[] = {
		{ patch_specs, &patching }, { match_specs, &patching }, DEBUG_GROUP,
		{ format_specs, &format },  { output_specs, &common },	{ 0 }
	};
	const char *name = options_parse(&check_command, groups, OPERANDS_ONE, argc, argv)[0];

	make_patch_choice(&choice, &patching);

	/* A library need not be executable, nor in PATH. */
	AUTO_FREE char *path = program_find(name) ?: text_copy(name);
	CLEANUP(survey_deinit) struct survey survey;
	size_t unmatched = 0;

	if (!survey_init(&survey, path, &choice))
		return EXIT_FAILURE;
	vector_each(rule, &choice.rules) {
		AUTO_FREE char *text = patch_rule_text(rule);
		AUTO_FREE char *cure = !rule->matched && unmatched++ < MAX_EXPLAINED_PATTERNS ?
					       survey_advise_on_module(&survey, rule) :
					       NULL;

		if (cure)
			warning("%s matches no function of %s: %s", text, path, cure);
		else if (!rule->matched)
			warning("%s matches no function of %s%s", text, path,
				rule->pattern.module ? " or the libraries that it starts with" :
						       "");
	}
	output_open(!common.no_pager, common.color);
	print_check(&survey, format);
	return finish_output();
}

const struct command check_command = {
	.name = "check",
	.operands = "PROGRAM",
	.summary = "Show how much of a program and its libraries is instrumented",
	.examples = "  ftr check ./python\n"
		    "  ftr check -P . ./app    # which functions cannot be patched, and why\n"
		    "  ftr check --format json ./libplugin.so\n",
	.run = run,
};
