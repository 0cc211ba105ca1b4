#include "record/diagnose/patterns.h"

#include "base/text.h"
#include "base/units.h"
#include "filter/unmatched.h"
#include "symbols/demangle/demangle.h"

#define MAX_CAVEATS 10

static struct known_names list_known(const struct plans *plans)
{
	const struct actions *actions = plans->actions;
	struct known_names known = { .lacks_library_calls = plans->choice->no_libcall };

	vector_each(function, &actions->symbolizer->functions) {
		if (function->name && *function->name)
			vector_push(&known.symbols, function->name);
		if (function->name && !function->start && *function->unit)
			vector_push(&known.sources, function->unit);
	}
	vector_each(source, &actions->sources)
		vector_push(&known.sources, *source);
	vector_each(module, &actions->symbolizer->modules)
		if (module->path)
			vector_push(&known.files,
				    (struct known_file){ module->path, module->build_id,
							 module->symbols_wanted,
							 module->has_addresses });
	vector_each(module, &actions->symbolizer->sampled)
		if ((*module)->has_addresses && !(*module)->is_shared)
			vector_push(&known.files,
				    (struct known_file){ (*module)->path, (*module)->build_id,
							 false, true });
	if (actions->symbolizer->synthetic.module)
		vector_push(&known.files, (struct known_file){ PYTHON_MODULE, "", true, false });
	if (actions->symbolizer->synthetic.region_module)
		vector_push(&known.files, (struct known_file){ REGION_MODULE, "", true, false });
	return known;
}

void explain_pattern(struct notes *notes, const struct plans *plans, const char *option,
		     const struct pattern *pattern, bool of_sources, const char *hint,
		     size_t earlier)
{
	struct known_names known = earlier < MAX_EXPLAINED_PATTERNS ?
					   list_known(plans) :
					   (struct known_names){ .explained = earlier };
	AUTO_FREE char *text = explain_unmatched(option, pattern, of_sources, &known);

	vector_deinit(&known.symbols);
	vector_deinit(&known.sources);
	vector_deinit(&known.files);
	note(notes, "%s%s", text, hint);
}

static char *name_of(const struct actions *actions, uint32_t function)
{
	AUTO_FREE char *symbol = symbolizer_function_name(actions->symbolizer, function);

	return demangle(symbol, DEMANGLE_SIMPLE);
}

static void explain_caveat(struct notes *notes, struct actions *actions,
			   const struct caveat *caveat)
{
	AUTO_FREE char *name = name_of(actions, caveat->function);
	AUTO_FREE char *others = caveat->others ? text_format(" and %s more function%s",
							      count_text(caveat->others).text,
							      plural(caveat->others)) :
						  NULL;

	note(notes, "values of %s%s: %s", name, others ?: "", caveat->text);
}

/* Such a filter is right for reading, and a message about the samples says so. */
static bool chooses_samples(const struct symbolizer *symbolizer, const struct rule *rule)
{
	vector_each(name, &symbolizer->sampled_names) {
		CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = *name };

		if (strchr("FNHC", rule->letter) && pattern_matches(&rule->pattern, &spellings))
			return true;
	}
	return false;
}

void explain_rules(struct notes *notes, const struct plans *plans, bool shows_samples)
{
	struct actions *actions = plans->actions;
	size_t unmatched = 0;

	actions_match_ignored(actions);
	vector_each(rule, &actions->rules->all) {
		if (rule->matched || (shows_samples && unmatched < MAX_EXPLAINED_PATTERNS &&
				      chooses_samples(actions->symbolizer, rule)))
			continue;

		AUTO_FREE char *option = rule_text(rule);

		explain_pattern(notes, plans, option, &rule->pattern, rule->letter == 'L', "",
				unmatched++);
	}
	if (actions->unjudged_site) {
		AUTO_FREE char *name = name_of(
			actions, actions->symbolizer->site_functions.items[actions->unjudged_site]);

		note(notes, UNJUDGED_WARNING, name);
	}
	for (size_t i = 0; i < actions->caveats.count && i < MAX_CAVEATS; i++)
		explain_caveat(notes, actions, &actions->caveats.items[i]);
}
