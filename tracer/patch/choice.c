#include "patch/choice.h"

#include <fcntl.h>

#include "base/text.h"
#include "symbols/coverage.h"
#include "symbols/program/program.h"

void patch_choice_deinit(struct patch_choice *choice)
{
	vector_each(rule, &choice->rules)
		pattern_deinit(&rule->pattern);
	vector_deinit(&choice->rules);
}

static bool imports_hooks(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *binary = fd >= 0 ? binary_create(fd, path) : NULL;
	const bool found = binary && binary_imports_hooks(binary);

	binary_destroy(binary);
	return found;
}

void patch_choice_cover_bare(struct patch_choice *choice, const char *path)
{
	const enum program_kind kind = program_inspect(path).kind;
	struct patch_rule all = { .patches = true };

	vector_each(rule, &choice->rules)
		if (rule->patches)
			return;
	if ((kind != PROGRAM_SCRIPT && (kind != PROGRAM_DYNAMIC || imports_hooks(path))) ||
	    !pattern_init(&all.pattern, "patch", ".", NULL, SYNTAX_REGEX))
		return;
	vector_push(&choice->rules, all);
	memmove(choice->rules.items + 1, choice->rules.items,
		(choice->rules.count - 1) * sizeof(all));
	choice->rules.items[0] = all;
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
