#include "filter/rules.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "filter/foreign.h"
#include "symbols/demangle/python_names.h"

void value_test_deinit(struct value_test *test)
{
	vector_each(condition, &test->conditions)
		condition_deinit(condition);
	vector_deinit(&test->conditions);
	for (size_t i = 0; i < MAX_FACTORS; i++)
		value_spec_destroy(test->factors[i]);
	*test = (struct value_test){ 0 };
}

const char *value_test_lacks(const struct value_test *test, char *const *names)
{
	vector_each(condition, &test->conditions)
		if (value_position(names, value_spec_name(condition->spec)) < 0)
			return value_spec_name(condition->spec);
	for (size_t i = 0; i < MAX_FACTORS && test->factors[i]; i++)
		if (value_position(names, value_spec_name(test->factors[i])) < 0)
			return value_spec_name(test->factors[i]);
	return NULL;
}

void rule_deinit(struct rule *rule)
{
	pattern_deinit(&rule->pattern);
	value_test_deinit(&rule->test);
	vector_each(spec, &rule->specs)
		value_spec_destroy(*spec);
	vector_deinit(&rule->specs);
}

void rules_deinit(struct rules *rules)
{
	vector_each(rule, &rules->all)
		rule_deinit(rule);
	vector_deinit(&rules->all);
	vector_each(test, &rules->tests)
		value_test_deinit(test);
	vector_deinit(&rules->tests);
	pattern_index_deinit(&rules->by_name);
	pattern_index_deinit(&rules->by_source);
}

static bool add_test(struct rules *rules, struct rule *rule)
{
	if (rules->tests.count == MAX_TESTS)
		return fail("at most %d patterns can have conditions or weights", MAX_TESTS);
	rule->test.effect = rule->effect;
	rule->test.tests_result = conditions_test_result(&rule->test.conditions);
	rule->effect = (struct effect){ ACTION_TESTED, .tests = 1ULL << rules->tests.count };
	vector_push(&rules->tests, rule->test);
	rule->test = (struct value_test){ 0 };
	return true;
}

bool rules_add(struct rules *rules, struct rule *added)
{
	const uint32_t number = (uint32_t)rules->all.count;

	vector_push(&rules->all, *added);

	struct rule *rule = &vector_last(&rules->all);

	if (rule->effect.actions & ACTION_FILTER && rule->pattern.kind == PATTERN_PLAIN)
		rule->effect.actions |= ACTION_EXCEPTS;
	rules->greatest_size = MAX(rules->greatest_size, rule->effect.size);
	if (rule->letter != 'L') {
		pattern_index_add(&rules->by_name, &rule->pattern, number);
		return (!rule->test.conditions.count && !*rule->test.factors) ||
		       add_test(rules, rule);
	}
	pattern_index_add_path(&rules->by_source, &rule->pattern, number);
	rules->source_rules++;
	rules->selecting_source_rules += !(rule->effect.actions & ACTION_HIDE);
	return true;
}

void rules_meet_module(struct rules *rules, const char *path)
{
	vector_each(rule, &rules->all)
		pattern_meet_module(&rule->pattern, path);
}

uint32_t rules_actions(const struct rules *rules)
{
	uint32_t actions = 0;

	vector_each(rule, &rules->all)
		actions |= rule->effect.actions;
	vector_each(test, &rules->tests)
		actions |= test->effect.actions;
	return actions;
}

bool rules_need_sources(const struct rules *rules)
{
	return rules->source_rules || rules->my_code;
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
	return rules->auto_args || rules_actions(rules) & (ACTIONS_VALUES | ACTION_TESTED);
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
	if (function->is_plt_entry || (pattern->module && !strcasecmp(pattern->module, PLT_MODULE)))
		return pattern->module && !strcasecmp(pattern->module, PLT_MODULE) &&
		       (function->is_library_call || function->is_plt_entry);
	return !function->module || pattern_covers_module(pattern, function->module) ||
	       (function->python_module &&
		python_module_is_in(function->python_module, pattern->module));
}

void effect_add(struct effect *sum, const struct effect *effect)
{
	if (effect->actions & ACTION_EXCEPTS)
		sum->actions &= ~ACTION_NOTRACE;
	if (effect->actions & (ACTION_ON | ACTION_OFF))
		sum->actions &= ~(ACTION_ON | ACTION_OFF);
	sum->actions |= effect->actions & ~ACTION_EXCEPTS;
	sum->tests |= effect->tests;
	if (effect->actions & ACTION_SNAPSHOT)
		sum->snapshot_time = effect->snapshot_time;
	if (effect->actions & ACTION_DEPTH)
		sum->depth = effect->depth;
	if (effect->actions & ACTION_SIZE)
		sum->size = effect->size;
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
	bool is_never_hidden = false;

	vector_each(number, &candidates) {
		struct rule *rule = &rules->all.items[*number];

		if (function->module)
			pattern_meet_module(&rule->pattern, function->module);
		if (!covers_module(&rule->pattern, function) ||
		    !pattern_matches(&rule->pattern, &spellings))
			continue;
		rule->matched |= mark;
		is_never_hidden |= rule->overrides_hiding;
		effect_add(&effect, &rule->effect);
		if (!function->module && (rule->pattern.module || rule->pattern.qualifier))
			effect.actions |= ACTION_UNSURE;
		for (size_t i = 0; specs && i < rule->specs.count; i++)
			vector_push(specs, rule->specs.items[i]);
	}
	if (function->size < rules->greatest_size)
		effect.own_size = (uint32_t)function->size;
	for (uint64_t tests = specs ? effect.tests : 0; tests; tests &= tests - 1)
		vector_each(condition, &rules->tests.items[__builtin_ctzll(tests)].conditions)
			vector_push(specs, condition->spec);
	if (is_hidden_by_source(rules, function->file, mark) ||
	    is_hidden_by_kind(rules, function) ||
	    (function->size && function->size < rules->size) ||
	    (function->is_library_call && rules->no_libcall) ||
	    (rules->my_code && is_foreign(function)) ||
	    (function->is_builtin && rules->no_builtins) ||
	    (function->is_inlined && rules->no_inline))
		effect.actions |= ACTION_HIDE;
	if (is_never_hidden) {
		effect.actions &= ~ACTION_HIDE;
		effect.own_size = 0;
	}
	return effect;
}

char *rule_text(const struct rule *rule)
{
	AUTO_FREE char *text = pattern_text(&rule->pattern);

	return rule->letter == 'W' ? text_format("--weight '%s'", text) :
				     text_format("-%c '%s'", rule->letter, text);
}
