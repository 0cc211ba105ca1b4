#include "commands/recording/narrow.h"

#include <fcntl.h>

#include "base/text.h"
#include "options/filters.h"
#include "symbols/coverage.h"
#include "symbols/imports.h"
#include "symbols/program/program.h"

static bool has_patch_rule(const struct patch_choice *choice, bool patches)
{
	vector_each(rule, &choice->rules)
		if (rule->patches == patches)
			return true;
	return false;
}

static bool imports_hooks(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *binary = fd >= 0 ? binary_create(fd, path) : NULL;
	AUTO_FREE import_list imports = binary ? imports_of(binary) : (import_list){ 0 };
	bool found = false;

	vector_each(import, &imports)
		found |= hook_named(import->name) != 0;
	binary_destroy(binary);
	return found;
}

void patch_if_bare(struct record_request *request)
{
	struct patch_choice *choice = &request->patching;
	AUTO_FREE char *path = program_find(request->command[0]);
	struct patch_rule all = { .patches = true };

	if (!path || has_patch_rule(choice, true))
		return;

	enum program_kind kind = program_inspect(path).kind;

	if ((kind != PROGRAM_SCRIPT && (kind != PROGRAM_DYNAMIC || imports_hooks(path))) ||
	    !pattern_init(&all.pattern, "patch", ".", NULL, SYNTAX_REGEX))
		return;
	vector_push(&choice->rules, all);
	memmove(choice->rules.items + 1, choice->rules.items,
		(choice->rules.count - 1) * sizeof(all));
	choice->rules.items[0] = all;
}

void widen_for_pilot(struct record_request *request)
{
	struct rules *rules = &request->rules;
	/* A hidden function may be one that another rule acts on, and then it must be seen. */
	bool hides = !(rules_actions(rules) & ACTIONS_NEEDING_HOOK);

	vector_each(rule, &rules->all) {
		rule->effect.actions &= ACTIONS_VALUES | (hides ? ACTION_HIDE : 0);
		/* The recording will warn of those that match nothing. */
		rule->matched = true;
	}
	vector_filter(rule, &rules->all, hides || rule->letter != 'L');
	rules->size = hides ? rules->size : 0;
	request->repeats = request->warmups = 0;
	request->ring_size = 0;
	rules->depth = 0;
	rules->time = 0;
	rules->starts_off = rules->no_inline = false;
}

/* The user did not write these rules, so they count as matched, and give no warning. */
static bool add_rule(struct record_request *request, const struct budget_rule *rule)
{
	struct pattern pattern;

	if (!pattern_init(&pattern, "max-overhead", rule->pattern, rule->module, SYNTAX_REGEX))
		return false;
	if (rule->letter == 'H')
		vector_push(&request->rules.all, (struct rule){ .letter = 'H',
								.pattern = pattern,
								.effect.actions = ACTION_HIDE,
								.matched = true });
	else
		vector_push(&request->patching.rules,
			    (struct patch_rule){ pattern, rule->letter == 'P', true });
	return true;
}

bool narrow_to_budget(struct record_request *request, const struct budget *budget, double share)
{
	struct patch_choice *choice = &request->patching;
	/*
	 * A later -P would undo a -U, which may be there for safety. So then -U does the rest too.
	 */
	bool subtracts = has_patch_rule(choice, false);

	if (!subtracts)
		patch_choice_deinit(choice);
	vector_each(rule, &budget->rules)
		if (!(subtracts ? rule->letter == 'P' : rule->drops_patch) &&
		    !add_rule(request, rule))
			return false;
	choice->no_libcall = budget->no_libcall;
	choice->force |= budget->force;

	AUTO_FREE char *percent = text_format("%g%%", 100 * share);

	words_add(&request->filters, "--max-overhead");
	words_add(&request->filters, percent);
	return true;
}
