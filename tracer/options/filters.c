#include "options/filters.h"

#include "base/text.h"
#include "base/units.h"
#include "options/option_file.h"
#include "options/triggers.h"

static const struct choice syntaxes[] = { { "regex", SYNTAX_REGEX },
					  { "glob", SYNTAX_GLOB },
					  { 0 } };
static const struct choice starts[] = { { "on", false }, { "off", true }, { 0 } };
static const struct choice frame_kinds[] = { { "python", FRAMES_PYTHON },
					     { "native", FRAMES_NATIVE },
					     { "import", FRAMES_IMPORT },
					     { "all", FRAMES_ALL },
					     { 0 } };

static bool defer(void *field, const char *text, const struct option_spec *spec)
{
	vector_push(&((struct chosen *)field)->arguments, (struct argument){ spec, text });
	return true;
}

const struct option_spec filter_specs[] = {
	{ "filter", 'F', "PATTERN", "show only these calls, and all under them", .set = defer },
	{ "notrace", 'N', "PATTERN", "drop these calls, and all under them", .set = defer },
	{ "hide", 'H', "PATTERN", "drop these calls, but keep their callees", .set = defer },
	{ "caller-filter", 'C', "PATTERN", "show only these calls, and their ancestors",
	  .set = defer },
	{ "depth", 'D', "N", "show only N levels of calls", .set = defer },
	{ "time-filter", 't', "TIME", "drop calls shorter than this, such as 1.5ms", .set = defer },
	{ "size-filter", 'Z', "BYTES", "hide functions smaller than this", .set = defer },
	{ "loc-filter", 'L', "PATH",
	  "show only functions of this source file or\ndirectory; PATH@hide hides them",
	  .set = defer },
	{ "trigger", 'T', "PATTERN@ACTION",
	  "filter, notrace, hide, caller, depth=N, time=TIME,\ntrace, trace_on, trace_off, finish, snapshot,\nbacktrace, color=C, size=N; with if:CONDITION,\nhere and in -F, -N, -H and -C, only for some calls",
	  .set = defer },
	{ "trace", 0, "on|off", "whether tracing starts on (default: on)", .set = defer,
	  .choices = starts },
	{ "disable", 0, NULL, "the same as --trace off", .set = defer },
	{ "max-stack", 0, "N", "the same as -D, unless that is less", .set = defer },
	{ "my-code", 0, NULL, "hide the standard library, system headers and installed packages",
	  .set = defer },
	{ "no-libcall", 0, NULL,
	  "leave out library calls; in Python, all of the\nstandard library and of installed packages",
	  .set = defer },
	{ "no-builtins", 0, NULL, "leave out Python's functions in C, and its\ngarbage collections",
	  .set = defer },
	{ "no-inline", 0, NULL, "give the time of inlined calls to their hosts", .set = defer },
	{ "frames", 0, "KIND", "show python, native or import calls, or all\n(default)",
	  .set = defer, .choices = frame_kinds },
	{ 0 },
};

const struct option_spec value_specs[] = {
	{ "argument", 'A', "PATTERN[@SPEC]", "record arguments: all, or as in f@arg1/s,arg2/x",
	  .set = defer },
	{ "retval", 'R', "PATTERN[@SPEC]", "record the return value, as in f or f@retval/x",
	  .set = defer },
	{ "auto-args", 'a', NULL, "record the values of all functions whose types\nare known",
	  .set = defer },
	{ "string-limit", 0, "N", "cut strings after N bytes (default: 128)", .set = defer },
	{ 0 },
};

const struct option_spec weight_specs[] = {
	{ "weight", 0, "PATTERN@VALUE",
	  "sum this value in place of time, as in read@retval;\nor bytes, for a trace with --allocations",
	  .set = defer, .excludes = "time compensate sample-event slowest histogram diff task" },
	{ 0 },
};

/*
 * The size of the memory that each allocates is an argument, or the product of two. The forms of
 * new go by their symbols, since placement new has the same name and allocates nothing.
 */
static const struct allocator {
	const char *name, *size, *count;
} allocators[] = {
	{ "malloc", "arg1", NULL },
	{ "calloc", "arg1", "arg2" },
	{ "realloc", "arg2", NULL },
	{ "reallocarray", "arg2", "arg3" },
	{ "valloc", "arg1", NULL },
	{ "pvalloc", "arg1", NULL },
	{ "aligned_alloc", "arg2", NULL },
	{ "memalign", "arg2", NULL },
	{ "posix_memalign", "arg3", NULL },
	{ "_Znwm", "arg1", NULL },
	{ "_ZnwmRKSt9nothrow_t", "arg1", NULL },
	{ "_ZnwmSt11align_val_t", "arg1", NULL },
	{ "_ZnwmSt11align_val_tRKSt9nothrow_t", "arg1", NULL },
	{ "_Znam", "arg1", NULL },
	{ "_ZnamRKSt9nothrow_t", "arg1", NULL },
	{ "_ZnamSt11align_val_t", "arg1", NULL },
	{ "_ZnamSt11align_val_tRKSt9nothrow_t", "arg1", NULL },
};

const struct option_spec patch_specs[] = {
	{ "patch", 'P', "PATTERN",
	  "instrument these functions of the executable, or\nof a library with PATTERN@MODULE; . is all",
	  .set = defer },
	{ "unpatch", 'U', "PATTERN", "do not instrument these; also removes a -pg hook",
	  .set = defer },
	{ 0 },
};

const struct option_spec match_specs[] = {
	{ "match", 0, "SYNTAX", "patterns are regex (default) or glob", set_choice,
	  .offset = offsetof(struct chosen, syntax), .choices = syntaxes },
	{ 0 },
};

void chosen_deinit(struct chosen *chosen)
{
	vector_deinit(&chosen->arguments);
}

static bool is_patching(const struct argument *argument)
{
	return argument->spec->letter == 'P' || argument->spec->letter == 'U';
}

/* Cuts the list at its first semicolon outside brackets: Rust's "[u8; 4]" is within a name. */
static char *cut_item(char **rest)
{
	char *item = *rest, *at = item;

	for (int open = 0; at && *at && (*at != ';' || (open && strchr(at, ']'))); at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (strchr("@,", *at) && text_starts_with(at + 1, CONDITION_MARK))
			at += condition_length(at + 1);
		else
			open += (*at == '[') - (*at == ']' && open);
	}
	*rest = at && *at ? at + 1 : NULL;
	if (at)
		*at = '\0';
	return item;
}

/* The next item of a list, or NULL. Stray separators and the spaces around them mean nothing. */
static char *next_item(char **rest)
{
	for (char *item; (item = cut_item(rest));)
		if (*(item = text_trim(item)))
			return item;
	return NULL;
}

static bool has_items(const struct argument *argument)
{
	return argument->text[strspn(argument->text, "; \t")] ||
	       fail("--%s was given an empty pattern", argument->spec->name);
}

static bool add_rules(struct rules *rules, const struct argument *argument,
		      enum pattern_syntax syntax, bool recording)
{
	AUTO_FREE char *list = text_copy(argument->text);

	for (char *rest = list, *item; (item = next_item(&rest));) {
		struct rule rule;

		if (!parse_rule(&rule, argument->spec, item, syntax) || !rules_add(rules, &rule))
			return false;
		if (recording && rule.test.conditions.count && rule.effect.actions & ACTIONS_TOGGLE)
			return fail(
				"a condition is tested after the program has gone on, too late to turn tracing on or off; record the value with -A, and give -T '%s' when reading",
				argument->text);
		if (!recording && rule.effect.actions & ACTION_SNAPSHOT)
			return fail(
				"snapshots are taken when recording: give -T '%s' to 'ftr record --ring SIZE'",
				argument->text);
		if (!recording && (rule.specs.count || rule.effect.actions & ACTIONS_VALUES))
			return fail(
				"values are chosen when recording: give -T '%s' to 'ftr record'",
				argument->text);
	}
	return has_items(argument);
}

/* A list with an item for each allocator, in which the text goes between two factors. */
static char *list_allocators(const char *between, const char *suffix)
{
	char *list = NULL;

	for (const struct allocator *at = allocators; at < allocators + COUNT_OF(allocators); at++)
		text_append(&list, "%s@%s%s%s%s;", at->name, at->size, at->count ? between : "",
			    at->count ?: "", suffix);
	return list;
}

static bool add_weights(struct rules *rules, const struct argument *argument,
			enum pattern_syntax syntax)
{
	const bool is_bytes = !strcmp(argument->text, "bytes");
	AUTO_FREE char *list = is_bytes ? list_allocators("*", "") : text_copy(argument->text);

	/* new calls malloc, and reallocarray calls realloc. */
	rules->weighs_outermost |= is_bytes;
	for (char *rest = list, *item; (item = next_item(&rest));) {
		struct rule rule;

		if (!parse_weight(&rule, argument->spec->name, item,
				  is_bytes ? SYNTAX_REGEX : syntax))
			return false;
		rule.matched = is_bytes;
		if (!rules_add(rules, &rule))
			return false;
	}
	return has_items(argument);
}

static bool take_argument(struct rules *rules, const struct argument *argument,
			  enum pattern_syntax syntax, bool recording)
{
	const char *name = argument->spec->name, *text = argument->text;
	uint64_t number = 0;
	int choice = 0;
	bool good = true;

	if (!strcmp(name, "depth")) {
		good = parse_positive(name, text, strlen(text), INT32_MAX, &number);
		rules->depth = (uint32_t)number;
	} else if (!strcmp(name, "max-stack")) {
		good = parse_positive(name, text, strlen(text), INT32_MAX, &number);
		rules->max_stack = (uint32_t)number;
	} else if (!strcmp(name, "disable")) {
		rules->starts_off = true;
	} else if (!strcmp(name, "time-filter")) {
		good = parse_time(name, text, &rules->time);
	} else if (!strcmp(name, "size-filter")) {
		good = parse_positive(name, text, strlen(text), UINT32_MAX, &rules->size);
	} else if (!strcmp(name, "trace")) {
		good = choose(name, starts, text, strlen(text), &choice);
		rules->starts_off = choice;
	} else if (!strcmp(name, "frames")) {
		good = choose(name, frame_kinds, text, strlen(text), &choice);
		rules->frames = choice;
	} else if (!strcmp(name, "string-limit")) {
		good = parse_positive(name, text, strlen(text), MAX_STRING_LIMIT, &number);
		rules->string_limit = (unsigned)number;
	} else if (!strcmp(name, "no-libcall")) {
		rules->no_libcall = true;
	} else if (!strcmp(name, "my-code")) {
		rules->my_code = rules->no_libcall = true;
	} else if (!strcmp(name, "no-builtins")) {
		rules->no_builtins = true;
	} else if (!strcmp(name, "no-inline")) {
		rules->no_inline = true;
	} else if (!strcmp(name, "weight")) {
		good = add_weights(rules, argument, syntax);
	} else if (!strcmp(name, "auto-args")) {
		rules->auto_args = true;
	} else {
		good = add_rules(rules, argument, syntax, recording);
	}
	return good;
}

char **make_rules(struct rules *rules, const struct chosen *chosen, bool recording)
{
	VECTOR(char *) words = { 0 };

	vector_each(argument, &chosen->arguments) {
		option_file_blame(argument->text);
		if (!is_patching(argument) &&
		    !take_argument(rules, argument, chosen->syntax, recording))
			exit(STATUS_USAGE);
	}
	option_file_blame(NULL);
	if (rules->max_stack && (!rules->depth || rules->max_stack < rules->depth))
		rules->depth = rules->max_stack;
	vector_each(argument, &chosen->arguments) {
		const struct option_spec *spec = argument->spec;

		if (!is_patching(argument) && spec != weight_specs &&
		    (spec < filter_specs || spec >= filter_specs + COUNT_OF(filter_specs)))
			continue;
		vector_push(&words, spec->letter ? text_format("-%c", spec->letter) :
						   text_format("--%s", spec->name));
		if (spec->argument)
			vector_push(&words, text_copy(argument->text));
	}
	if (words.count && chosen->syntax == SYNTAX_GLOB)
		vector_push(&words, text_copy("--match=glob"));
	vector_push(&words, NULL);
	return words.items;
}

static bool add_patch_rules(struct patch_choice *choice, const struct argument *argument,
			    enum pattern_syntax syntax)
{
	AUTO_FREE char *list = text_copy(argument->text);

	for (char *rest = list, *item; (item = next_item(&rest));) {
		struct patch_rule rule = { .patches = argument->spec->letter == 'P' };
		const char *module = pattern_split(item);

		if (!pattern_init(&rule.pattern, argument->spec->name, item, module, syntax))
			return false;
		vector_push(&choice->rules, rule);
	}
	return has_items(argument);
}

void make_patch_choice(struct patch_choice *choice, const struct chosen *chosen)
{
	vector_each(argument, &chosen->arguments) {
		option_file_blame(argument->text);
		if (is_patching(argument) && !add_patch_rules(choice, argument, chosen->syntax))
			exit(STATUS_USAGE);
	}
	option_file_blame(NULL);
}

void choose_allocations(struct rules *rules, struct patch_choice *choice)
{
	const size_t first_rule = rules->all.count, first_patch = choice->rules.count;
	const uint32_t actions = rules_actions(rules);
	/* A reader gives a dropped call's weight to its caller, which it needs the call for. */
	const struct effect keeping = {
		.actions =
			(rules->depth || actions & ACTION_DEPTH ? ACTION_DEPTH : 0) |
			(rules->time || actions & (ACTION_TIME | ACTION_CALLER) ? ACTION_TRACE : 0),
		.depth = 1
	};
	AUTO_FREE char *captures = list_allocators("/u,", "/u"), *patches = NULL;

	add_rules(rules, &(struct argument){ value_specs, captures }, SYNTAX_REGEX, true);
	/* A patch sees the calls that libraries make too, and an allocator's own. */
	for (size_t i = 0; i < COUNT_OF(allocators); i++)
		text_append(&patches, "%s@*;", allocators[i].name);
	add_patch_rules(choice, &(struct argument){ patch_specs, patches }, SYNTAX_REGEX);
	for (size_t i = first_rule; i < rules->all.count; i++) {
		struct rule *rule = &rules->all.items[i];

		rule->matched = rule->overrides_hiding = true;
		effect_add(&rule->effect, &keeping);
	}
	for (size_t i = first_patch; i < choice->rules.count; i++)
		choice->rules.items[i].is_implied = choice->rules.items[i].matched = true;
}

static bool parse_mark(char *text, struct time_mark *mark)
{
	text = text_trim(text);
	mark->kind = !*text			       ? MARK_NONE :
		     text[strspn(text, "0123456789.")] ? MARK_ELAPSED :
							 MARK_TIMESTAMP;
	if (!*text)
		return true;
	if (!duration_parse(text, NS_PER_SECOND, &mark->ns))
		return false;
	if (!mark->ns)
		mark->kind = MARK_ELAPSED;
	return true;
}

bool set_time_range(void *field, const char *text, const struct option_spec *spec)
{
	struct time_range *range = field;
	AUTO_FREE char *copy = text_copy(text);
	char *end = copy, *start = strsep(&end, "~");

	range->text = text;
	if (!end || !parse_mark(start, &range->from) || !parse_mark(end, &range->until) ||
	    (!range->from.kind && !range->until.kind))
		return fail(
			"bad value '%s' for --%s; give START~END, START~ or ~END, as in 1.5ms~2ms",
			text, spec->name);
	return range->from.kind != range->until.kind || range->from.ns <= range->until.ns ||
	       fail("bad value '%s' for --%s; it ends before it starts", text, spec->name);
}
