#include "record/perf/burst.h"

#include "unit.h"

static uint64_t now;

/*
 * One in every so many samples is the tracer's, or none with 0. Returns how often the rate changed.
 */
static int feed(struct burst *burst, int samples, int every, bool is_always_wanted)
{
	int changes = 0;

	for (int i = 1; i <= samples; i++) {
		if (burst_take(burst, ++now, every && i % every == 0, is_always_wanted)) {
			burst->changed_at = now + 1;
			changes++;
		}
	}
	return changes;
}

static void the_rate_follows_the_hooks(void **state)
{
	struct burst burst = { 0 };

	assert_int_equal(feed(&burst, 400, 4, false), 0);
	assert_int_equal(feed(&burst, 400, 0, false), 1);
	assert_true(burst_was_on(&burst, burst.changed_at - 1));
	assert_false(burst_was_on(&burst, burst.changed_at));
	/* A share that would have kept the high rate does not start it again. */
	assert_int_equal(feed(&burst, 400, 4, false), 0);
	assert_int_equal(feed(&burst, 400, 2, false), 1);
	assert_false(burst_was_on(&burst, burst.changed_at - 1));
	assert_true(burst_was_on(&burst, now));
}

static void enough_samples_end_it_for_good(void **state)
{
	struct burst in_hooks = { 0 }, counted = { 0 };

	assert_int_equal(feed(&in_hooks, 29000, 1, false), 0);
	assert_int_equal(feed(&in_hooks, 9000, 1, false), 1);
	assert_int_equal(feed(&counted, 2900, 0, true), 0);
	assert_int_equal(feed(&counted, 9000, 0, true), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rate_follows_the_hooks),
		cmocka_unit_test(enough_samples_end_it_for_good),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
