#include "analysis/read/trace_rules.h"

#include <sys/param.h>

#include "analysis/read/annotations.h"
#include "base/text.h"
#include "filter/unmatched.h"
#include "trace/reader.h"

static struct function_facts facts_of(const struct trace_function *copy,
				      const struct logical_function *function)
{
	return (struct function_facts){ .symbol = *copy->name ? copy->name : function->name,
					.aliases = copy->aliases,
					.address = copy->address,
					.line = function->line,
					.module = function->module,
					.file = function->file,
					.size = copy->size,
					.python_module = function->python_module };
}

/* An entry of the PLT is named memcpy@plt, and such a pattern reads as memcpy in that module. */
static struct effect effect_on(struct rules *rules, struct function_facts facts, bool mark)
{
	struct effect effect = rules_apply(rules, &facts, mark, NULL);

	if (text_ends_with(facts.symbol, "@" PLT_MODULE)) {
		AUTO_FREE char *import = must(strndup(facts.symbol, strcspn(facts.symbol, "@")));

		facts.symbol = import;
		facts.is_plt_entry = true;

		const struct effect of_import = rules_apply(rules, &facts, mark, NULL);

		effect_add(&effect, &of_import);
	}
	return effect;
}

static void set_sampled_actions(struct filter_setup *setup, struct rules *rules,
				const struct trace *trace, const struct names *names)
{
	AUTO_FREE bool *seen = NEW_ARRAY(bool, names->functions.count);

	vector_grow(&setup->sampled_actions, names->functions.count);
	for (size_t sampled_address = 1; sampled_address < trace->sampled_addresses.count;
	     sampled_address++) {
		uint32_t number = names->by_address[sampled_address];
		const struct logical_function *function = &names->functions.items[number];
		struct function_facts facts = facts_of(function->first_copy, function);

		if (seen[number])
			continue;
		seen[number] = true;
		setup->sampled_actions.items[number] =
			effect_on(rules, facts, true).actions &
			(is_timed(function) ? ACTIONS_CONCEAL : UINT32_MAX);
	}
}

static void set_effects(struct filter_setup *setup, struct rules *rules, const struct trace *trace,
			const struct names *names)
{
	/* A function has many sites, and matching is slow. */
	AUTO_FREE VECTOR(uint32_t) first_sites = { 0 };

	vector_each(module, &trace->modules)
		rules_meet_module(rules, module->path);
	vector_grow(&first_sites, 4 * trace->functions.count);
	for (uint32_t number = 1; number < trace->sites.count; number++) {
		const struct trace_site *site = &trace->sites.items[number];
		const struct trace_function *copy = &trace->functions.items[site->function];
		const struct logical_function *function =
			&names->functions.items[names->by_site[number]];
		struct function_facts facts = facts_of(copy, function);

		facts.is_library_call =
			site->style == HOOK_LIBRARY || site->flags & SITE_OF_LIBRARY;
		facts.is_builtin = site->style == HOOK_BUILTIN;
		facts.is_system_call = site->style == HOOK_SYSCALL;
		facts.is_inlined = site->flags & SITE_INLINED;

		uint32_t *first = &first_sites.items[4 * site->function + 2ULL * facts.is_inlined +
						     facts.is_library_call];

		struct effect effect = *first ? setup->effects.items[*first] :
						effect_on(rules, facts, site->function != 0);

		effect.value_names = trace->values_by_function[site->function];
		filter_setup_site(setup, number, effect);
		*first = *first ?: number;
	}
	set_sampled_actions(setup, rules, trace, names);
}

struct found_toggle {
	struct filter_toggle change;
	size_t order;
};

typedef VECTOR(struct found_toggle) toggle_list;

static void find_toggles_of(struct filter_setup *setup, struct trace *trace, uint32_t thread,
			    toggle_list *found)
{
	struct event events[EVENT_BATCH];
	AUTO_FREE byte_buffer annotations = { 0 };
	struct reader reader;
	uint64_t *finish = &setup->finishes.items[trace_thread_process(trace, thread)->run].time;

	reader_init(&reader, trace, thread, DEPTH_UNLIMITED);
	reader.annotations = &annotations;
	for (size_t count; (count = reader_next(&reader, events)) && events[0].time <= *finish;) {
		struct cursor batch = cursor_over(annotations.items, annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			const struct cursor items = annotations_of(event, &batch);
			uint32_t actions = event->flags & (EVENT_PAUSE | EVENT_RESUMED) ?
						   0 :
						   setup->effects.items[event->site].actions;
			struct late_effect unused;

			if (actions & ACTION_TESTED)
				actions = filter_setup_effect(setup, event->site, 0, items, &unused)
						  .actions;
			if (likely(!(actions & ACTIONS_TOGGLE)))
				continue;
			if (actions & ACTION_FINISH)
				*finish = MIN(*finish, event->time);

			struct found_toggle next = { { event->time, thread, actions & ACTION_ON },
						     found->count };

			if (actions & (ACTION_ON | ACTION_OFF))
				vector_push(found, next);
		}
	}
	reader_deinit(&reader);
}

static int by_time(const void *left, const void *right)
{
	const struct found_toggle *a = left, *b = right;

	return COMPARE(a->change.time, b->change.time) ?: COMPARE(a->order, b->order);
}

static void find_toggles(struct filter_setup *setup, struct trace *trace)
{
	AUTO_FREE toggle_list found = { 0 };

	/* Each run starts afresh. */
	vector_each(run, &trace->runs) {
		vector_push(&setup->finishes, (struct filter_finish){ run->start, FILTER_FOREVER });
		if (run->start)
			vector_push(&found, (struct found_toggle){
						    { run->start - 1, 0, !setup->starts_off }, 0 });
	}
	for (uint32_t thread = 1; setup->finishes.items && thread < trace->threads.count; thread++)
		find_toggles_of(setup, trace, thread, &found);
	vector_sort(&found, by_time);
	vector_each(next, &found)
		filter_setup_toggle(setup, next->change);
}

static void list_known(struct known_names *known, const struct trace *trace,
		       const struct names *names)
{
	vector_each(module, &trace->modules)
		vector_push(&known->files,
			    (struct known_file){ module->path, module->build_id, false, false });
	vector_each(site, &trace->sites) {
		uint64_t module = is_python_style(site->style) || site->style == HOOK_REGION ?
					  trace->functions.items[site->function].module :
					  site->hook_module;

		if (module && known->files.items)
			known->files.items[module].has_traced_code = true;
	}
	vector_each(sampled_address, &trace->sampled_addresses) {
		uint64_t module = trace->functions.items[sampled_address->function].module;

		if (module && known->files.items && !(sampled_address->flags & ADDRESS_IN_TRACER))
			known->files.items[module].has_samples = true;
	}
	vector_each(copy, &trace->functions)
		if (*copy->name)
			vector_push(&known->symbols, copy->name);
	vector_each(function, &names->functions) {
		if (*function->file)
			vector_push(&known->sources, function->file);
		if (function->python_module && *function->python_module)
			vector_push(&known->symbols, function->name);
	}
}

/* Fails if none of the functions that the rule matches has the values that it needs. */
static bool check_values(const struct filter_setup *setup, const struct rule *rule,
			 const struct trace *trace, const struct names *names)
{
	const struct value_test *test = &setup->tests[__builtin_ctzll(rule->effect.tests)];
	const char *lacking = NULL, *function = NULL, *counted = NULL;
	bool has_some = false;

	for (size_t site = 1; site < setup->effects.count; site++) {
		const struct effect *effect = &setup->effects.items[site];
		const char *name = value_test_lacks(test, effect->value_names);

		if (!(effect->tests & rule->effect.tests))
			continue;
		if (trace->sites.items[site].flags & SITE_COUNTED)
			counted = names->functions.items[names->by_site[site]].label;
		has_some |= !name;
		function = name ? names->functions.items[names->by_site[site]].label : function;
		lacking = name ?: lacking;
	}
	if (counted && has_some)
		warning("a budget counted calls of %s, which have no values and %s; record with -A or -R of it, to keep it timed",
			counted, *test->factors ? "weigh nothing" : "fail the condition");
	if (lacking && has_some)
		warning("%s has no %s of %s, so those calls %s", trace->path, lacking, function,
			*test->factors ? "weigh nothing" : "fail the condition");
	if (!lacking || has_some)
		return true;
	return fail("%s has no %s of %s; record with -%c '%s@%s'", trace->path, lacking, function,
		    names_result(lacking) ? 'R' : 'A', rule->pattern.text, lacking);
}

static bool has_weights(const struct filter_setup *setup)
{
	vector_each(effect, &setup->effects)
		for (uint64_t tests = effect->tests; tests; tests &= tests - 1)
			if (*setup->tests[__builtin_ctzll(tests)].factors)
				return true;
	return false;
}

bool apply_rules_to_trace(struct filter_setup *setup, struct rules *rules, struct trace *trace,
			  const struct names *names)
{
	struct known_names known = { 0 };

	/* Otherwise the sizes that libraries ask for would be missing. */
	if (rules->weighs_outermost && !words_contain(trace->run->filters, "--allocations"))
		return fail(
			"--weight bytes needs all the allocations, and %s lacks them; record with --allocations",
			trace->path);
	set_effects(setup, rules, trace, names);
	vector_each(rule, &rules->all)
		if (rule->effect.tests && !check_values(setup, rule, trace, names))
			return false;
	if (setup->actions & ACTIONS_TOGGLE)
		find_toggles(setup, trace);
	if (setup->actions & ACTION_WEIGH && !has_weights(setup))
		return fail("--weight matches no call in %s", trace->path);
	vector_each(rule, &rules->all) {
		if (rule->matched)
			continue;
		if (!known.files.count)
			list_known(&known, trace, names);

		AUTO_FREE char *option = rule_text(rule);
		AUTO_FREE char *text =
			explain_unmatched(option, &rule->pattern, rule->letter == 'L', &known);

		warning("%s", text);
	}
	vector_deinit(&known.symbols);
	vector_deinit(&known.sources);
	vector_deinit(&known.files);
	return true;
}

void mark_matching_rules(struct rules *rules, const struct trace *trace, enum demangling style)
{
	struct filter_setup setup;
	struct names names;

	if (!rules->all.count)
		return;
	names_init(&names, trace, style);
	filter_setup_init(&setup, rules);
	set_effects(&setup, rules, trace, &names);
	filter_setup_deinit(&setup);
	names_deinit(&names);
}
