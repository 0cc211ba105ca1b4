/* The part of the filter that looks at calls' values. */
#include "filter/filter_tests.h"

#include <sys/param.h>

#include "filter/filter_fast.h"

/* Gives the first of the tests in the set, and takes it out; or NULL. */
static const struct value_test *take_test(const struct filter_setup *setup, uint64_t *tests)
{
	const struct value_test *test = *tests ? &setup->tests[__builtin_ctzll(*tests)] : NULL;

	*tests &= *tests - 1;
	return test;
}

static const struct effect *effect_of(const struct filter_setup *setup, uint32_t site)
{
	return &setup->effects.items[site < setup->effects.count ? site : 0];
}

static uint64_t bit_of(const struct filter_setup *setup, const struct value_test *test)
{
	return 1ULL << (test - setup->tests);
}

/* The product of the factors on that side. One that is negative or unknown makes it 0. */
static double weight_of(const struct value_test *test, bool of_result, char *const *names,
			struct cursor items)
{
	double weight = 1;

	for (size_t i = 0; i < MAX_FACTORS && test->factors[i]; i++) {
		const char *name = value_spec_name(test->factors[i]);

		if (names_result(name) != of_result)
			continue;

		const struct recorded_value value = value_at(items, value_position(names, name));

		weight *= value.is_number && value.real > 0 ? value.real : 0;
	}
	return weight;
}

/* Each part of a call has its arguments, but only one may give it its weight. */
static bool has_been_weighed(const struct value_test *test, uint32_t flags, struct cursor items)
{
	bool needs_result = test->tests_result;

	for (size_t i = 0; i < MAX_FACTORS && test->factors[i]; i++)
		needs_result |= names_result(value_spec_name(test->factors[i]));
	return !needs_result && (flags & EVENT_RESUMED || coroutine_of(items).is_resumption);
}

struct effect filter_setup_effect(const struct filter_setup *setup, uint32_t site, uint32_t flags,
				  struct cursor items, struct late_effect *late)
{
	struct effect effect = *effect_of(setup, site);
	const struct value_test *test;
	bool is_weighed = false;

	*late = (struct late_effect){ 0 };
	for (uint64_t left = effect.tests; (test = take_test(setup, &left));) {
		if (!conditions_hold(&test->conditions, false, effect.value_names, &items))
			continue;
		if (*test->factors) {
			if (!is_weighed && !has_been_weighed(test, flags, items))
				late->weight = weight_of(test, false, effect.value_names, items);
			late->tests |= is_weighed ? 0 : bit_of(setup, test);
			is_weighed = true;
		} else if (!test->tests_result ||
			   (bit_of(setup, test) & setup->awaited_tests && flags & EVENT_CHOSEN)) {
			effect_add(&effect, &test->effect);
		} else if (!(bit_of(setup, test) & setup->awaited_tests)) {
			late->tests |= bit_of(setup, test);
		}
	}
	effect.actions |= is_weighed ? ACTION_WEIGH : 0;
	late->takes_snapshot = effect.actions & ACTION_SNAPSHOT;
	late->snapshot_time = effect.snapshot_time;
	return effect;
}

bool lacks_first_arguments(const struct filter_setup *setup, uint32_t site, uint32_t flags,
			   struct cursor items)
{
	const struct effect *effect = effect_of(setup, site);
	const struct value_test *test;
	struct recorded_value first;
	struct cursor rest = items;

	if (!(flags & EVENT_RESUMED) && !coroutine_of(items).is_resumption)
		return false;
	/* Python's runtime has a ? for each unknown argument. */
	if (value_take(&rest, &first) ? first.type != VALUE_UNKNOWN : !(flags & EVENT_RESUMED))
		return false;
	for (uint64_t left = effect->tests; (test = take_test(setup, &left));)
		if (!value_test_lacks(test, effect->value_names) &&
		    !conditions_hold(&test->conditions, false, effect->value_names, &items))
			return true;
	return false;
}

uint32_t late_effect_settle(struct late_effect *late, const struct filter_setup *setup,
			    uint32_t site, struct cursor items)
{
	char *const *names = effect_of(setup, site)->value_names;
	const struct value_test *test;
	uint32_t actions = 0;

	for (uint64_t left = late->tests; (test = take_test(setup, &left));) {
		const bool holds = conditions_hold(&test->conditions, true, names, &items);

		if (*test->factors) {
			actions |= ACTION_WEIGH;
			late->weight *= weight_of(test, true, names, items);
			if (!holds || !(late->weight <= MAX_WEIGHT))
				late->weight = 0;
		} else if (holds) {
			actions |= test->effect.actions;
			late->takes_snapshot |= test->effect.actions & ACTION_SNAPSHOT;
			if (test->effect.actions & ACTION_SNAPSHOT)
				late->snapshot_time = test->effect.snapshot_time;
		}
	}
	return actions;
}

/* Whether the call's values may give it more of an effect than its site has. */
static bool passes_a_test(const struct filter_setup *setup, const struct effect *effect,
			  uint32_t flags, const struct cursor *items)
{
	const struct value_test *test;

	for (uint64_t left = effect->tests & ~(flags & EVENT_CHOSEN ? 0 : setup->awaited_tests);
	     (test = take_test(setup, &left));)
		if (conditions_hold(&test->conditions, false, effect->value_names, items))
			return true;
	return false;
}

/* Whether the rules do nothing but decide which calls are shown. */
static bool are_scopes(const struct filter_setup *setup)
{
	return !(setup->actions &
		 ~(SCOPE_ACTIONS | ACTION_HIDE | ACTION_EXCEPTS | ACTION_TESTED | ACTIONS_VALUES));
}

size_t filter_drop_tested(struct filter *filter, const struct event *events, size_t count,
			  struct cursor *annotations)
{
	const struct filter_setup *setup = filter->setup;
	const uint32_t ends_tests = are_scopes(setup) ? CLOSED : 0, depth = filter->depth;
	const bool on = filter->on;
	const struct event *event = events;
	struct cursor rest = *annotations;
	const uint8_t *next = rest.at;

	vector_reserve(&filter->frames, count);

	struct filter_frame *top = &vector_last(&filter->frames);

	for (; event < events + count && !(event->flags & ~EVENT_ANNOTATED);
	     event++, next = rest.at) {
		const struct cursor items =
			event->flags ? take_counted(&rest) : (struct cursor){ 0 };

		if (!event->site) {
			if (top->state & (SHOWN | WANTED | HAS_MATCH | HAS_PAUSES))
				break;
			top--;
			continue;
		}

		const struct effect *effect = effect_of(setup, event->site);
		const uint32_t state = state_under(top->state, effect->untested_kind, on, depth);

		/* A coroutine's annotation comes first, and it may be resumed with no arguments. */
		if (state & (SHOWN | WANTED) || effect->untested_kind & HAS_MATCH ||
		    (effect->tests && cursor_left(&items) && *items.at == ANNOTATION_COROUTINE) ||
		    (!(top->state & ends_tests) &&
		     passes_a_test(setup, effect, event->flags, &items)))
			break;
		*++top = (struct filter_frame){ state, event->site };
	}
	filter->frames.count = (size_t)(top - filter->frames.items) + 1;
	annotations->at = next;
	return (size_t)(event - events);
}

static uint64_t judge_entry(const void *context, uint32_t site, const struct cursor *items)
{
	const struct filter_setup *setup = context;
	const struct effect *effect = effect_of(setup, site);
	const struct value_test *test;
	uint64_t open = 0;

	for (uint64_t left = effect->tests & setup->awaited_tests;
	     (test = take_test(setup, &left));)
		if (conditions_hold(&test->conditions, false, effect->value_names, items))
			open |= bit_of(setup, test);
	return open;
}

static bool judge_exit(const void *context, uint32_t site, uint64_t tests,
		       const struct cursor *items)
{
	const struct filter_setup *setup = context;
	const struct value_test *test;

	while ((test = take_test(setup, &tests)))
		if (conditions_hold(&test->conditions, true, effect_of(setup, site)->value_names,
				    items))
			return true;
	return false;
}

struct judges filter_judges(const struct filter_setup *setup)
{
	return (struct judges){ judge_entry, judge_exit, setup,
				are_scopes(setup) && !setup->admits_at_entry };
}
