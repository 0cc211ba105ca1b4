#include "record/perf/burst.h"

#include "unit.h"

static uint64_t now;
static int functions = 1; /* that share the other samples */

/*
 * One in every so many samples is the tracer's, or none with 0. Returns how often the rate changed.
 */
static int feed(struct burst *burst, int samples, int every)
{
	int changes = 0;

	for (int i = 1; i <= samples; i++) {
		if (burst_take(burst, ++now, every && i % every == 0, (uint32_t)(i % functions))) {
			burst->changed_at = now + 1;
			changes++;
		}
	}
	return changes;
}

static void the_rate_follows_the_hooks(void **state)
{
	struct burst burst = { 0 };

	assert_int_equal(feed(&burst, 400, 4), 0);
	assert_int_equal(feed(&burst, 400, 0), 1);
	assert_true(burst_was_on(&burst, burst.changed_at - 1));
	assert_false(burst_was_on(&burst, burst.changed_at));
	/* A share that would have kept the high rate does not start it again. */
	assert_int_equal(feed(&burst, 400, 4), 0);
	assert_int_equal(feed(&burst, 400, 2), 1);
	assert_false(burst_was_on(&burst, burst.changed_at - 1));
	assert_true(burst_was_on(&burst, now));
	burst_deinit(&burst);
}

static void enough_samples_end_it_for_good(void **state)
{
	struct burst in_hooks = { 0 }, counted = { .is_always_wanted = true };

	assert_int_equal(feed(&in_hooks, 29000, 1), 0);
	assert_int_equal(feed(&in_hooks, 9000, 1), 1);
	assert_int_equal(feed(&counted, 2900, 0), 0);
	assert_int_equal(feed(&counted, 9000, 0), 1);
	burst_deinit(&counted);
}

static void dear_samples_end_sooner_if_there_are_few_functions(void **state)
{
	struct burst burst = { .interrupt_ns = 20000 };

	assert_int_equal(feed(&burst, 960, 2), 0);
	assert_int_equal(feed(&burst, 80, 2), 1);
	/* The program moves on to code that the samples do not know yet. */
	functions = 499;
	assert_int_equal(feed(&burst, 3000, 2), 1);
	assert_false(burst.is_off);
	burst_deinit(&burst);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rate_follows_the_hooks),
		cmocka_unit_test(enough_samples_end_it_for_good),
		cmocka_unit_test(dear_samples_end_sooner_if_there_are_few_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
