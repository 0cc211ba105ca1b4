#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "record/core/timebase.h"

#include "unit.h"

#define SAMPLES 200

static void check_mapping(enum ftr_clock clock)
{
	struct instant samples[SAMPLES];
	struct timebase timebase;

	random_seed(clock);
	timebase_init(&timebase, clock);
	for (int i = 0; i < SAMPLES; i++) {
		if (one_in(4))
			usleep(random_below(500));
		samples[i].ticks = timebase_now(&timebase);
		samples[i].ns = timebase_ns(&timebase, samples[i].ticks);
		assert_true(!i || samples[i].ticks < samples[i - 1].ticks ||
			    samples[i].ns >= samples[i - 1].ns);
	}
	/* A thread that is drained later must get the same answers. */
	for (int i = 0; i < SAMPLES; i++)
		assert_int_equal(timebase_ns(&timebase, samples[i].ticks), samples[i].ns);
	for (size_t i = 1; i < timebase.spans.count; i++) {
		uint64_t joint = timebase.spans.items[i].start.ticks;

		assert_true(timebase_ns(&timebase, joint - 1) <= timebase_ns(&timebase, joint));
	}
	assert_int_equal(timebase_ns(&timebase, 0), 0);
	timebase_deinit(&timebase);
}

static void mapping_never_falls_or_changes(void **state)
{
	check_mapping(FTR_CLOCK_MONOTONIC);
	if (counter_is_trusted())
		check_mapping(FTR_CLOCK_COUNTER);
}

static void batches_convert_as_single_times_do(void **state)
{
	struct event events[EVENT_BATCH], raw[EVENT_BATCH];
	struct timebase timebase;

	random_seed(1);
	timebase_init(&timebase, counter_is_trusted() ? FTR_CLOCK_COUNTER : FTR_CLOCK_MONOTONIC);

	uint64_t start = timebase_now(&timebase);

	for (int round = 0; round < 100; round++) {
		uint64_t step = (timebase_now(&timebase) - start) / (2 * EVENT_BATCH);
		uint64_t latest = 0, expected = 0;

		for (int i = 0; i < EVENT_BATCH; i++)
			events[i] = raw[i] = (struct event){
				.time = one_in(50) ? 0 : start + step * (i + random_below(20))
			};
		timebase_convert(&timebase, events, EVENT_BATCH, &latest);
		for (int i = 0; i < EVENT_BATCH; i++) {
			expected = MAX(expected, timebase_ns(&timebase, raw[i].time));
			assert_int_equal(events[i].time, expected);
		}
		assert_int_equal(latest, expected);
	}
	timebase_deinit(&timebase);
}

static void garbage_never_falls(void **state)
{
	struct event events[EVENT_BATCH];
	struct timebase timebase;
	uint64_t latest = 0, previous = 0;

	random_seed(2);
	timebase_init(&timebase, FTR_CLOCK_MONOTONIC);
	for (int round = 0; round < 50; round++) {
		for (int i = 0; i < EVENT_BATCH; i++)
			events[i].time = random_bits() >> random_below(64);
		timebase_convert(&timebase, events, EVENT_BATCH, &latest);
		for (int i = 0; i < EVENT_BATCH; previous = events[i++].time)
			assert_true(events[i].time >= previous);
	}
	/* A span reaches at most a second into the future. */
	assert_true(latest <= monotonic_ns() - timebase.origin + NS_PER_SECOND);
	timebase_deinit(&timebase);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mapping_never_falls_or_changes),
		cmocka_unit_test(batches_convert_as_single_times_do),
		cmocka_unit_test(garbage_never_falls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
