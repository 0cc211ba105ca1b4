#include "options/triggers.h"

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"

#define TAKE_VALUES (ACTION_DEPTH | ACTION_TIME | ACTION_COLOR | ACTION_SIZE)

static const struct choice actions[] = {
	{ "filter", ACTION_FILTER },	 { "notrace", ACTION_NOTRACE },
	{ "hide", ACTION_HIDE },	 { "caller", ACTION_CALLER },
	{ "depth", ACTION_DEPTH },	 { "time", ACTION_TIME },
	{ "trace", ACTION_TRACE },	 { "trace_on", ACTION_ON },
	{ "traceon", ACTION_ON },	 { "trace_off", ACTION_OFF },
	{ "traceoff", ACTION_OFF },	 { "finish", ACTION_FINISH },
	{ "snapshot", ACTION_SNAPSHOT }, { "backtrace", ACTION_BACKTRACE },
	{ "color", ACTION_COLOR },	 { "trace-on", ACTION_ON },
	{ "trace-off", ACTION_OFF },	 { "auto-args", ACTIONS_VALUES },
	{ "size", ACTION_SIZE },	 { 0 },
};

static const struct choice colors[] = {
	{ "red", 0 },  { "green", 1 }, { "blue", 2 }, { "yellow", 3 }, { "magenta", 4 },
	{ "cyan", 5 }, { "bold", 6 },  { "gray", 7 }, { 0 },
};

bool parse_time(const char *option, const char *text, uint64_t *ns)
{
	return duration_parse(text, 1, ns) ||
	       fail("bad time '%s' for --%s; give a number and ns, us, ms, s or m, as in 1.5ms",
		    text, option);
}

static bool is_action(const char *word)
{
	for (const struct choice *action = actions; action->name; action++)
		if (!strcmp(word, action->name))
			return true;
	return strchr(word, '=');
}

static bool parse_action(struct effect *effect, const char *option, const char *word)
{
	size_t length = strcspn(word, "=");
	const char *value = word[length] ? word + length + 1 : NULL;
	uint64_t depth = 0;
	int action, color;

	if (!choose(option, actions, word, length, &action))
		return false;
	if (!value != !(action & TAKE_VALUES))
		return fail("bad action '%s' for --%s: it %s", word, option,
			    value ? "takes no value" : "needs =VALUE");
	effect->actions |= (uint32_t)action;
	if (!value)
		return (effect->actions & (ACTION_ON | ACTION_OFF)) != (ACTION_ON | ACTION_OFF) ||
		       fail("--%s cannot have both trace_on and trace_off for one pattern", option);
	if (action == ACTION_TIME)
		return parse_time(option, value, &effect->time);
	if (action == ACTION_COLOR)
		return choose(option, colors, value, strlen(value), &color) &&
		       (effect->color = colors[color].name);
	if (!parse_positive(option, value, strlen(value), INT32_MAX, &depth))
		return false;
	*(action == ACTION_SIZE ? &effect->size : &effect->depth) = (uint32_t)depth;
	return true;
}

static bool parse_word(struct rule *rule, const char *option, const char *word, const char **module)
{
	const bool is_trigger = rule->letter != 'A' && rule->letter != 'R';

	if (value_spec_is_meant(word)) {
		struct value_spec *spec = value_spec_create(option, word);

		if (spec)
			vector_push(&rule->specs, spec);
		return spec;
	}
	if (is_trigger && (is_action(word) || (*module && rule->letter == 'T')))
		return parse_action(&rule->effect, option, word);
	if (rule->letter != 'T' && is_trigger && *module)
		return fail("--%s takes one module, and '%s' is no action", option, word);
	if (*module || (!*word && !is_trigger))
		return fail("bad value '%s' for --%s; give argN, fpargN or retval, as in arg1/s",
			    word, option);
	*module = *word || rule->letter != 'T' ? word : NULL;
	return true;
}

static bool parse_words(struct rule *rule, const char *option, char *words, const char **module)
{
	while (words)
		if (!parse_word(rule, option, text_trim(strsep(&words, ",")), module))
			return false;
	/* There the time is the snapshot's condition, and no filter. */
	if (rule->effect.actions & ACTION_SNAPSHOT) {
		rule->effect.snapshot_time = rule->effect.time;
		rule->effect.actions &= ~ACTION_TIME;
	}
	if (rule->effect.actions || rule->specs.count)
		return true;
	if (rule->letter != 'T') {
		rule->effect.actions = rule->letter == 'A' ? ACTION_ARGUMENTS : ACTION_RESULT;
		return true;
	}
	/* What was taken for a module is more likely a mistyped action. */
	return *module ? parse_action(&rule->effect, option, *module) :
			 fail("--%s needs an action, as in 'main@depth=2'", option);
}

/* Takes them out of the words, since their strings may hold anything. The words may become NULL. */
static bool take_conditions(struct rule *rule, const char *option, char **words)
{
	for (char *word = *words; word && *word;) {
		word += strspn(word, " ");
		if (!text_starts_with(word, CONDITION_MARK)) {
			word += strcspn(word, ",@");
			word += *word != '\0';
			continue;
		}

		const char *first = word + strlen(CONDITION_MARK),
			   *end = first + condition_length(first);
		AUTO_FREE char *text = must(strndup(first, (size_t)(end - first)));

		vector_grow(&rule->test.conditions, rule->test.conditions.count + 1);
		if (!condition_init(&vector_last(&rule->test.conditions), option, text))
			return false;
		if (*end)
			memmove(word, end + 1, strlen(end));
		else if (word == *words)
			word = *words = NULL;
		else
			*--word = '\0';
	}
	return true;
}

static bool check_conditions(const struct rule *rule, const char *option)
{
	const uint32_t with_results = ACTION_FILTER | ACTION_CALLER | ACTION_SNAPSHOT;
	const uint32_t asked = rule->effect.actions;

	if (!rule->test.conditions.count)
		return true;
	if (!(asked & ~ACTIONS_VALUES))
		return fail(
			"a condition goes with a filter or a trigger's action, and --%s has neither",
			option);
	if (asked & ACTIONS_VALUES)
		return fail(
			"auto-args cannot depend on a condition; give it in a --trigger of its own");
	return !conditions_test_result(&rule->test.conditions) || !(asked & ~with_results) ||
	       (asked & ACTION_FILTER && !(asked & ACTIONS_TOGGLE)) ||
	       fail("a condition on retval goes only with -F, -C and snapshot");
}

static bool parse_source_rule(struct rule *rule, const char *option, char *text,
			      enum pattern_syntax syntax)
{
	char *last = strrchr(text, '@');

	if (last && !strcmp(last, "@hide"))
		rule->effect.actions = ACTION_HIDE;
	if (last && (rule->effect.actions || !strcmp(last, "@show")))
		*last = '\0';
	return pattern_init_path(&rule->pattern, option, text, syntax);
}

bool parse_rule(struct rule *rule, const struct option_spec *option, char *text,
		enum pattern_syntax syntax)
{
	static const uint32_t implied[] = { ['F'] = ACTION_FILTER,
					    ['N'] = ACTION_NOTRACE,
					    ['H'] = ACTION_HIDE,
					    ['C'] = ACTION_CALLER,
					    ['T'] = 0 };

	*rule = (struct rule){ .letter = option->letter,
			       .effect.actions = implied[(int)option->letter] };
	if (rule->letter == 'L')
		return parse_source_rule(rule, option->name, text, syntax);

	char *words = pattern_split(text);
	const char *module = NULL;

	if (take_conditions(rule, option->name, &words) &&
	    parse_words(rule, option->name, words, &module) &&
	    check_conditions(rule, option->name) &&
	    pattern_init(&rule->pattern, option->name, text, module, syntax))
		return true;
	rule->pattern = (struct pattern){ 0 };
	rule_deinit(rule);
	return false;
}

bool parse_weight(struct rule *rule, const char *option, char *text, enum pattern_syntax syntax)
{
	char *words = pattern_split(text);
	const char *module = NULL;
	bool is_good = true;

	*rule = (struct rule){ .letter = 'W', .effect.actions = ACTION_WEIGH };
	is_good = take_conditions(rule, option, &words);
	for (char *word; is_good && (word = strsep(&words, ","));) {
		char *product = strstr(word, "*arg") ?: strstr(word, "*retval");

		if (!value_spec_is_meant(word = text_trim(word))) {
			module = word;
			continue;
		}
		if (product)
			*product++ = '\0';
		is_good =
			(!*rule->test.factors ||
			 fail("--%s takes one value for each function", option)) &&
			(rule->test.factors[0] = value_spec_create(option, word)) &&
			(!product || (rule->test.factors[1] = value_spec_create(option, product)));
	}
	if (is_good && !*rule->test.factors)
		is_good = fail("bad value '%s' for --%s; give bytes, or a value as in malloc@arg1",
			       text, option);
	if (is_good && pattern_init(&rule->pattern, option, text, module, syntax))
		return true;
	rule->pattern = (struct pattern){ 0 };
	rule_deinit(rule);
	return false;
}
