/* The filters and triggers that the user has given, and their effect on one function. */
#pragma once

#include <stdint.h>

#include "filter/condition.h"
#include "symbols/pattern_index.h"
#include "values/values.h"

enum action {
	ACTION_FILTER = 1 << 0,
	ACTION_NOTRACE = 1 << 1,
	ACTION_HIDE = 1 << 2,
	ACTION_CALLER = 1 << 3,
	ACTION_DEPTH = 1 << 4,
	ACTION_TIME = 1 << 5,
	ACTION_TRACE = 1 << 6,
	ACTION_ON = 1 << 7,
	ACTION_OFF = 1 << 8,
	ACTION_FINISH = 1 << 9,
	ACTION_BACKTRACE = 1 << 10,
	ACTION_COLOR = 1 << 11,
	ACTION_ARGUMENTS = 1 << 12, /* capture all arguments, by their types */
	ACTION_RESULT = 1 << 13,
	ACTION_UNSURE = 1 << 14, /* a rule matched only because the module is not known */
	ACTION_SNAPSHOT = 1 << 15,
	ACTION_TESTED = 1 << 16, /* what else happens depends on the call's values */
	ACTION_EXCEPTS = 1 << 17, /* a -F of one function, which overrides an earlier -N */
	ACTION_WEIGH = 1 << 18,
	ACTION_SIZE = 1 << 19,
};

#define ACTIONS_VALUES (ACTION_ARGUMENTS | ACTION_RESULT)
#define ACTIONS_CONCEAL (ACTION_HIDE | ACTION_NOTRACE)
#define ACTIONS_TOGGLE (ACTION_ON | ACTION_OFF | ACTION_FINISH)
/* These choose other calls than their function's own, by where or when those are made. */
#define ACTIONS_BY_CONTEXT                                                             \
	(ACTION_FILTER | ACTION_NOTRACE | ACTION_CALLER | ACTION_DEPTH | ACTION_TIME | \
	 ACTION_SIZE | ACTIONS_TOGGLE)

/* All zero means that the call is shown like any other. */
struct effect {
	uint32_t actions;
	uint32_t depth, size;
	uint32_t own_size; /* of the function, or 0; only if some size= could hide it */
	uint32_t untested_kind; /* the filter sets this: the kind of a call that passes no test */
	uint64_t time; /* nanoseconds */
	uint64_t snapshot_time; /* how long a call must take for its return to save a snapshot */
	const char *color;
	uint64_t tests; /* a bit for each of the rules' tests that applies */
	char *const *value_names; /* the caller sets these; see struct trace_value_names */
};

/* Adds a later rule's effect. */
void effect_add(struct effect *sum, const struct effect *effect);

#define MAX_TESTS 64
#define MAX_FACTORS 2

/* The part of a rule that needs each call's values. */
struct value_test {
	condition_list conditions;
	struct effect effect; /* if they all hold */
	struct value_spec *factors[MAX_FACTORS]; /* of the call's weight, with ACTION_WEIGH */
	bool tests_result;
};

typedef VECTOR(struct value_test) value_tests;

void value_test_deinit(struct value_test *test);

/* The first value that the test needs and that is not among the names; or NULL. */
const char *value_test_lacks(const struct value_test *test, char *const *names);

struct rule {
	char letter; /* of its option */
	struct pattern pattern; /* for -L, of source files */
	struct effect effect;
	struct value_test test; /* all zero once the rule has been added */
	VECTOR(struct value_spec *) specs;
	bool overrides_hiding;
	bool matched; /* it matched a function that the trace has, or would have had */
};

/* Which kinds of call are shown. System calls are shown with any kind but imports. */
enum frames {
	FRAMES_ALL,
	FRAMES_PYTHON,
	FRAMES_NATIVE,
	FRAMES_IMPORT,
};

/* All zero lets everything through. */
struct rules {
	VECTOR(struct rule) all; /* where two rules set one thing, the later decides */
	value_tests tests;
	struct pattern_index by_name, by_source; /* of all: the second is of -L */
	uint32_t greatest_size; /* that a size= action has */
	size_t source_rules, selecting_source_rules;
	uint32_t depth, max_stack; /* or 0; the second only lowers the first */
	uint64_t time;
	uint64_t size;
	bool starts_off;
	bool my_code, no_libcall, no_inline, no_builtins;
	enum frames frames;
	bool auto_args;
	bool weighs_outermost; /* a call has no weight within another that has one */
	bool times_inlined; /* a recording leaves no inlined body untimed */
	unsigned string_limit; /* or 0 */
};

void rules_deinit(struct rules *rules);

void rule_deinit(struct rule *rule);

/* Takes over the rule, even if it fails because there are too many tests. */
bool rules_add(struct rules *rules, struct rule *rule);

/* All the actions that any rule has. */
void rules_meet_module(struct rules *rules, const char *path);
uint32_t rules_actions(const struct rules *rules);

/* Whether the rules can change which calls are shown, or how, other than by depth alone. */
bool rules_need_filter(const struct rules *rules);

bool rules_need_sources(const struct rules *rules);
bool rules_want_values(const struct rules *rules);

struct function_facts {
	const char *symbol; /* empty if the function goes by its address */
	char *const *aliases; /* ended by NULL; or NULL */
	const char *module; /* a path; NULL if it is not known yet, so that any rule may match */
	const char *file; /* empty if unknown */
	uint64_t address, line;
	struct binary *binary; /* where the line can be found, if that is not known; or NULL */
	uint64_t size; /* 0 if unknown */
	const char *python_module; /* NULL unless the call is Python's; may be empty */
	bool is_library_call, is_inlined, is_builtin, is_system_call;
	bool is_plt_entry; /* samples have found it, and only PATTERN@plt matches it so */
};

typedef VECTOR(const struct value_spec *) spec_list;

/*
 * If mark is set, notes which rules matched. Appends their specs to the list, unless that is NULL.
 */
struct effect rules_apply(struct rules *rules, const struct function_facts *function, bool mark,
			  spec_list *specs);

/* "-F 'foo@libbar'", which the caller frees. */
char *rule_text(const struct rule *rule);
