#include "view/suggest.h"

#include <sys/param.h>

#include "analysis/overhead/budget.h"
#include "view/heading.h"

#define COMMENT_COLUMN 44

/* Of a recording's words, some only say what was instrumented. */
static bool has_filters(char *const *words)
{
	for (; *words; words++) {
		if ((!strcmp(*words, "-P") || !strcmp(*words, "-U")) && words[1])
			words++;
		else if (strcmp(*words, "-l") != 0 && strcmp(*words, "--force") != 0 &&
			 strcmp(*words, "--match=glob") != 0)
			return true;
	}
	return false;
}

static void print_summary(const struct selection *selection, const struct budget *budget,
			  double share)
{
	AUTO_FREE char *command = text_command(selection->trace->run->command);
	double least = budget_percent(budget, budget->least_cost);
	double expected = budget_percent(budget, budget->cost);

	out_line("# Options for 'ftr record --opt-file FILE', to trace within %g%%: %s",
		 100 * share, command);
	print_caveats(selection, SUMMARY_CAVEATS | CAVEAT_UNUSED_SAMPLES);
	out_format("# Keeps %s of %s, with %s of %s.\n", count_text(budget->kept).text,
		   counted(budget->candidates.count, "function").text,
		   count_text(budget->kept_calls).text, counted(budget->calls, "call").text);
	out_format("# Expected overhead: %.1f%% of %s, with costs taken %g times for a margin.\n",
		   expected, duration_text(budget->own_time).text, BUDGET_MARGIN);
	out_format("# A first visit to a call site costs %s.\n",
		   duration_text((uint64_t)budget->first_visit_cost).text);
	if (has_filters(selection->trace->run->filters))
		out_text("# Calls that the recording's filters dropped are not known here.\n");
	if (least > 100 * share)
		out_format(
			"# Over budget: hooks that cannot be removed cost %.1f%% by themselves.\n",
			least);
	else if (expected > 100 * share)
		out_text("# Over budget: no function fits, so only the longest is kept.\n");
}

/* Returns its width. */
static size_t print_word(const char *word)
{
	size_t width = strlen(word) + 2;

	if (!strpbrk(word, " \"'#\\") && !strstr(word, "\xc2\xa0") &&
	    !strstr(word, "\xef\xbb\xbf")) {
		out_text(word);
		return width - 2;
	}
	out_text("'");
	for (; *word; word++) {
		if (*word == '\'')
			out_text("'\\'");
		out_bytes(word, 1);
	}
	out_text("'");
	return width;
}

static void print_rule(const struct budget_rule *rule)
{
	const struct candidate *candidate = rule->candidate;
	AUTO_FREE char *word =
		text_format("%s%s%s", rule->pattern, rule->module ? "@" : "", rule->module ?: "");

	out_format("-%c ", rule->letter);

	size_t width = print_word(word);

	out_repeat(' ', COMMENT_COLUMN - MIN(width, COMMENT_COLUMN - 1));
	out_text("# ");
	if (strcmp(rule->pattern, candidate->name) != 0)
		out_safe("%s: ", candidate->name);
	out_format("%s of %s\n", counted(candidate->calls, "call").text,
		   duration_text(candidate->time / candidate->calls).text);
}

static void print_rules(const struct budget *budget, char letter, const char *title)
{
	vector_each(rule, &budget->rules) {
		if (rule->letter != letter || rule->drops_patch)
			continue;
		if (title)
			out_format("\n# %s\n", title);
		title = NULL;
		print_rule(rule);
	}
}

static bool has_expressions(const struct budget *budget)
{
	vector_each(rule, &budget->rules)
		if (!rule->drops_patch && *rule->pattern == '^')
			return true;
	return false;
}

bool print_suggestion(const struct selection *selection, double share)
{
	CLEANUP(budget_deinit) struct budget budget;

	if (!budget_init(&budget, selection, share))
		return false;
	print_summary(selection, &budget, share);
	if (has_expressions(&budget))
		out_text("\n--match regex\n");
	if (budget.no_libcall)
		out_text("\n# No library call is kept.\n--no-libcall\n");
	if (budget.force)
		out_text("\n# Only library calls are kept.\n--force\n");
	if (budget.nest_libcall)
		out_text("\n# Some calls that libraries make are kept.\n--nest-libcall\n");
	print_rules(&budget, 'P', "Kept: these are patched, and no others.");
	print_rules(&budget, 'U', "Dropped: their hooks are removed.");
	print_rules(&budget, 'H', "Dropped inside their hooks, which cannot be removed.");
	return true;
}
