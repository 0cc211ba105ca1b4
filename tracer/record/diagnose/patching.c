#include "record/diagnose/patching.h"

#include "base/text.h"
#include "base/units.h"
#include "filter/unmatched.h"
#include "record/diagnose/patterns.h"
#include "survey/advice.h"

#define ONLY_EXECUTABLE " (without @MODULE, -P looks only in the executable)"

static const char *const failures[FTR_PLAN_FAILURES] = {
	[FTR_FAILED_NO_ROOM] = "no executable memory could be mapped for it",
	[FTR_FAILED_PROTECTED] = "the system forbids changing its code",
	[FTR_FAILED_CHANGED] = "something else had changed it in memory",
	[FTR_FAILED_RUNNING] =
		"it lacks the usual start-up files, so other threads may have been running its code",
	[FTR_FAILED_SHADOW_STACK] = "a hardware shadow stack is active",
	[FTR_FAILED_UNANSWERED] = "the recorder did not answer in time, so the program went on",
};

static void explain_failures(struct notes *notes, const struct module_plan *plan, const char *path)
{
	const char *cause = plan->unreadable ?
				    "the file could not be read, or changed during the run" :
			    plan->too_large ? "there is no room for so many patches; choose fewer" :
					      NULL;

	for (int failure = 1; failure < FTR_PLAN_FAILURES && !cause; failure++)
		if (plan->failures & 1U << failure)
			cause = failures[failure];
	if (cause)
		note(notes, "patches or library calls of %s are missing: %s", path, cause);
}

static void explain_outcome(struct notes *notes, const struct patch_outcome *outcome,
			    const char *path)
{
	if (outcome->late_untraced)
		note(notes,
		     "not traced: %s function%s of %s, in which gcc has moved the -pg hook away from the entry; rebuild with -mfentry",
		     count_text(outcome->late_untraced).text, plural(outcome->late_untraced), path);
	if (outcome->keeps_own_hooks)
		note(notes,
		     "calls are missing: %s has __cyg_profile hooks of its own, which cannot be patched; build it without them",
		     path);
	if (outcome->still_hooked)
		note(notes,
		     "-U left the hooks of %s function%s in %s: it can remove only those of -pg",
		     count_text(outcome->still_hooked).text, plural(outcome->still_hooked), path);
}

static void summarise(const struct patch_outcome *outcome, const char *where)
{
	size_t skipped = outcome->matched - outcome->patched;

	log_message("patched %s of %s function%s in %s; skipped %s%s",
		    count_text(outcome->patched).text, count_text(outcome->matched).text,
		    plural(outcome->matched), where, count_text(skipped).text,
		    skipped ? " ('ftr check' with the same -P says why)" : "");
}

static bool any_stripped(const struct plans *plans, const struct patch_rule *rule)
{
	for (size_t i = 1; i < plans->modules.count && i < plans->symbolizer->modules.count; i++) {
		const struct object_file *module = &plans->symbolizer->modules.items[i];

		if (plans->modules.items[i].outcome.stripped &&
		    patch_rule_covers(rule, module->path, module->is_executable))
			return true;
	}
	return false;
}

/* Paths that are the symbolizer's, in a list that ends with NULL and that the caller frees. */
static char **loaded_libraries(const struct plans *plans)
{
	VECTOR(char *) paths = { 0 };

	vector_each(module, &plans->symbolizer->modules)
		if (module->binary && !module->is_executable)
			vector_push(&paths, module->path);
	vector_push(&paths, NULL);
	return paths.items;
}

static void explain_rule(struct notes *notes, struct plans *plans, const struct patch_rule *rule,
			 size_t earlier)
{
	AUTO_FREE char *text = patch_rule_text(rule);
	AUTO_FREE char **libraries = loaded_libraries(plans);
	AUTO_FREE char *cure =
		earlier < MAX_EXPLAINED_PATTERNS ? advise_on_module(rule, libraries) : NULL;
	bool covered = false;

	vector_each(module, &plans->symbolizer->modules)
		covered |= module->path &&
			   patch_rule_covers(rule, module->path, module->is_executable);
	if (!covered && rule->pattern.module)
		note(notes, "%s matched nothing: no such module was loaded", text);
	else if (cure)
		note(notes, "%s matched no function: %s", text, cure);
	else if (any_stripped(plans, rule) && !rule->pattern.may_be_address)
		note(notes,
		     "%s matched no function: the file is stripped, and has no debug file, so only its exports have names; the pattern '.' matches the rest too",
		     text);
	else
		explain_pattern(notes, plans, text, &rule->pattern, false,
				rule->patches && !rule->pattern.module ? ONLY_EXECUTABLE : "",
				earlier);
}

static void explain_shells(const struct plans *plans)
{
	const struct patch_choice *choice = plans->choice;
	AUTO_FREE char **libraries = loaded_libraries(plans);
	size_t count = 0;

	vector_each(module, &plans->symbolizer->modules) {
		if (!choice->rules.count || !module->is_executable ||
		    count == MAX_WARNINGS_OF_A_KIND)
			continue;
		AUTO_FREE char *advice = advise_on_libraries(module->path, libraries, choice);

		if (advice)
			log_message("%s", advice);
		count += advice != NULL;
	}
}

void explain_plans(struct notes *notes, struct plans *plans, enum program_kind kind)
{
	struct patch_outcome others = { 0 };
	size_t patched = 0, troubled = 0, unmatched = 0;

	for (uint32_t i = 1; i < plans->modules.count; i++) {
		const struct module_plan *plan = &plans->modules.items[i];
		const char *path = plan->answered || plan->failures ?
					   symbolizer_module(plans->symbolizer, i)->path :
					   NULL;

		if (!path)
			continue;
		if ((plan->failures || plan->unreadable || plan->too_large) &&
		    troubled++ < MAX_WARNINGS_OF_A_KIND)
			explain_failures(notes, plan, path);
		if (patched < MAX_WARNINGS_OF_A_KIND)
			explain_outcome(notes, &plan->outcome, path);
		if (!plan->outcome.matched || plan->too_large)
			continue;
		if (patched++ < MAX_WARNINGS_OF_A_KIND) {
			summarise(&plan->outcome, path);
		} else {
			others.matched += plan->outcome.matched;
			others.patched += plan->outcome.patched;
		}
	}
	if (others.matched)
		summarise(&others, "other files");
	explain_shells(plans);
	if (kind == PROGRAM_STATIC && plans->choice->rules.count)
		note(notes, "-P, -U and --allocations need a dynamically linked program");
	vector_each(rule, &plans->choice->rules)
		if (!rule->matched && plans->modules.count)
			explain_rule(notes, plans, rule, unmatched++);
}
