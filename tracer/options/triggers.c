#include "options/triggers.h"

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"

#define TAKE_VALUES (ACTION_DEPTH | ACTION_TIME | ACTION_COLOR)

static const struct choice actions[] = {
	{ "filter", ACTION_FILTER },	 { "notrace", ACTION_NOTRACE },
	{ "hide", ACTION_HIDE },	 { "caller", ACTION_CALLER },
	{ "depth", ACTION_DEPTH },	 { "time", ACTION_TIME },
	{ "trace", ACTION_TRACE },	 { "trace_on", ACTION_ON },
	{ "traceon", ACTION_ON },	 { "trace_off", ACTION_OFF },
	{ "traceoff", ACTION_OFF },	 { "finish", ACTION_FINISH },
	{ "snapshot", ACTION_SNAPSHOT }, { "backtrace", ACTION_BACKTRACE },
	{ "color", ACTION_COLOR },	 { 0 },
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
	effect->depth = (uint32_t)depth;
	return true;
}

static bool parse_word(struct rule *rule, const char *option, const char *word, const char **module)
{
	bool is_trigger = rule->letter == 'T';

	if (value_spec_is_meant(word)) {
		struct value_spec *spec = value_spec_create(option, word);

		if (spec)
			vector_push(&rule->specs, spec);
		return spec;
	}
	if (is_trigger && (is_action(word) || *module))
		return parse_action(&rule->effect, option, word);
	if (*module || !*word)
		return fail("bad value '%s' for --%s; give argN, fpargN or retval, as in arg1/s",
			    word, option);
	*module = word;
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
	const char *module = rule->effect.actions ? words : NULL;

	if (module && strpbrk(module, "=,"))
		return fail("bad module '%s' for --%s; actions go with --trigger", module,
			    option->name);
	if ((rule->effect.actions || parse_words(rule, option->name, words, &module)) &&
	    pattern_init(&rule->pattern, option->name, text, module, syntax))
		return true;
	vector_each(spec, &rule->specs)
		value_spec_destroy(*spec);
	vector_deinit(&rule->specs);
	return false;
}
