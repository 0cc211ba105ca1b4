#include "patch/choice.h"

#include "base/text.h"
#include "symbols/program/program.h"

void patch_choice_deinit(struct patch_choice *choice)
{
	vector_each(rule, &choice->rules)
		pattern_deinit(&rule->pattern);
	vector_deinit(&choice->rules);
}

bool patch_choice_patches(const struct patch_choice *choice)
{
	vector_each(rule, &choice->rules)
		if (rule->patches)
			return true;
	return false;
}

void patch_choice_cover_bare(struct patch_choice *choice, const char *path)
{
	struct patch_rule all = { .patches = true };

	vector_each(rule, &choice->rules)
		if (rule->patches && !rule->is_implied)
			return;
	if (!program_is_bare(path) || !pattern_init(&all.pattern, "patch", ".", NULL, SYNTAX_REGEX))
		return;
	vector_push(&choice->rules, all);
	memmove(choice->rules.items + 1, choice->rules.items,
		(choice->rules.count - 1) * sizeof(all));
	choice->rules.items[0] = all;
}

void patch_choice_meet_module(struct patch_choice *choice, const char *path)
{
	vector_each(rule, &choice->rules)
		pattern_meet_module(&rule->pattern, path);
}

bool patch_rule_covers(const struct patch_rule *rule, const char *path, bool is_executable)
{
	return rule->pattern.module ? pattern_covers_module(&rule->pattern, path) :
				      is_executable || !rule->patches ||
					      pattern_implies_module(&rule->pattern, path);
}

char *patch_rule_text(const struct patch_rule *rule)
{
	AUTO_FREE char *text = pattern_text(&rule->pattern);

	return text_format("-%c '%s'", rule->patches ? 'P' : 'U', text);
}
