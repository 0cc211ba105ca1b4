#include "filter/rules.h"

#include <string.h>

#include "base/text.h"
#include "symbols/demangle/python_names.h"

void rules_deinit(struct rules *rules)
{
	vector_each(rule, &rules->all) {
		pattern_deinit(&rule->pattern);
		vector_each(spec, &rule->specs)
			value_spec_destroy(*spec);
		vector_deinit(&rule->specs);
	}
	vector_deinit(&rules->all);
	pattern_index_deinit(&rules->by_name);
	pattern_index_deinit(&rules->by_source);
}

void rules_add(struct rules *rules, const struct rule *rule)
{
	const uint32_t number = (uint32_t)rules->all.count;

	vector_push(&rules->all, *rule);
	if (rule->letter != 'L') {
		pattern_index_add(&rules->by_name, &rule->pattern, number);
		return;
	}
	pattern_index_add_path(&rules->by_source, &rule->pattern, number);
	rules->source_rules++;
	rules->selecting_source_rules += !(rule->effect.actions & ACTION_HIDE);
}

uint32_t rules_actions(const struct rules *rules)
{
	uint32_t actions = 0;

	vector_each(rule, &rules->all)
		actions |= rule->effect.actions;
	return actions;
}

bool rules_need_sources(const struct rules *rules)
{
	return rules->source_rules;
}

bool rules_need_filter(const struct rules *rules)
{
	return rules_actions(rules) & ~ACTIONS_VALUES || rules_need_sources(rules) || rules->time ||
	       rules->size || rules->starts_off || rules->no_libcall || rules->no_inline ||
	       rules->no_builtins || rules->frames;
}

bool rules_want_values(const struct rules *rules)
{
	vector_each(rule, &rules->all)
		if (rule->specs.count)
			return true;
	return rules->auto_args || rules_actions(rules) & ACTIONS_VALUES;
}

static bool is_hidden_by_source(struct rules *rules, const char *file, bool mark)
{
	AUTO_FREE pattern_numbers candidates = pattern_index_find_path(&rules->by_source, file);
	bool selected = false, hidden = false;

	vector_each(number, &candidates) {
		struct rule *rule = &rules->all.items[*number];
		bool matches = *file && pattern_matches_path(&rule->pattern, file);
		bool hides = rule->effect.actions & ACTION_HIDE;

		rule->matched |= mark && matches;
		selected |= !hides && matches;
		hidden |= hides && matches;
	}
	return hidden || (rules->selecting_source_rules && !selected);
}

static bool is_hidden_by_kind(const struct rules *rules, const struct function_facts *function)
{
	if (rules->frames == FRAMES_IMPORT)
		return !function->python_module ||
		       !text_starts_with(function->symbol, IMPORT_PREFIX);
	return rules->frames && !function->is_system_call &&
	       !!function->python_module != (rules->frames == FRAMES_PYTHON);
}

static bool covers_module(const struct pattern *pattern, const struct function_facts *function)
{
	return !function->module || pattern_covers_module(pattern, function->module) ||
	       (function->python_module &&
		python_module_is_in(function->python_module, pattern->module));
}

static void add_effect(struct effect *sum, const struct effect *effect)
{
	if (effect->actions & (ACTION_ON | ACTION_OFF))
		sum->actions &= ~(ACTION_ON | ACTION_OFF);
	sum->actions |= effect->actions;
	if (effect->actions & ACTION_SNAPSHOT)
		sum->snapshot_time = effect->snapshot_time;
	if (effect->actions & ACTION_DEPTH)
		sum->depth = effect->depth;
	if (effect->actions & ACTION_TIME)
		sum->time = effect->time;
	sum->color = effect->color ?: sum->color;
}

struct effect rules_apply(struct rules *rules, const struct function_facts *function, bool mark,
			  spec_list *specs)
{
	CLEANUP(spellings_deinit)
	struct spellings spellings = { .symbol = function->symbol,
				       .aliases = function->aliases,
				       .where = { function->module, function->address,
						  function->file, function->line,
						  function->binary },
				       .python_module = function->python_module };
	AUTO_FREE pattern_numbers candidates = pattern_index_find(&rules->by_name, &spellings);
	struct effect effect = { 0 };

	vector_each(number, &candidates) {
		struct rule *rule = &rules->all.items[*number];

		if (!covers_module(&rule->pattern, function) ||
		    !pattern_matches(&rule->pattern, &spellings))
			continue;
		rule->matched |= mark;
		add_effect(&effect, &rule->effect);
		if (!function->module && (rule->pattern.module || rule->pattern.qualifier))
			effect.actions |= ACTION_UNSURE;
		for (size_t i = 0; specs && i < rule->specs.count; i++)
			vector_push(specs, rule->specs.items[i]);
	}
	if (is_hidden_by_source(rules, function->file, mark) ||
	    is_hidden_by_kind(rules, function) ||
	    (function->size && function->size < rules->size) ||
	    (function->is_library_call && rules->no_libcall) ||
	    (function->is_builtin && rules->no_builtins) ||
	    (function->is_inlined && rules->no_inline))
		effect.actions |= ACTION_HIDE;
	return effect;
}

char *rule_text(const struct rule *rule)
{
	AUTO_FREE char *text = pattern_text(&rule->pattern);

	return text_format("-%c '%s'", rule->letter, text);
}
