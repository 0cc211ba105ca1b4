/* What the encoder is given, the reader gives back. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "trace/encoder.h"
#include "trace/reader.h"

#include "unit.h"

#define TIME_UNIT (1 << TRACE_TIME_SHIFT)

typedef VECTOR(struct event) event_list;

struct shape {
	size_t events;
	size_t dive; /* the depth that it goes down to first */
	uint32_t sites;
	size_t block_events;
	bool has_untimed; /* the entries of three sites in four, and half of all exits */
};

static uint64_t random_delta(void)
{
	return TIME_UNIT * (one_in(20) ? random_bits() >> (24 + random_below(40)) :
					 random_below(DELTA_ESCAPE + 2));
}

/* Half are near the end of the table, where they may be too high for a token. */
static uint32_t random_site(uint32_t sites)
{
	return one_in(2) ? 1 + random_below(sites) : sites - random_below(MIN(sites, 40));
}

static event_list random_events(const struct shape *shape)
{
	static const uint32_t endings[] = { EVENT_INFERRED, EVENT_INFERRED | EVENT_SUSPENDED,
					    EVENT_INFERRED | EVENT_UNFINISHED };
	event_list events = { 0 };
	uint64_t time = 0;

	for (size_t depth = 0; depth || events.count < shape->events;) {
		struct event event = { 0 };

		if (events.count >= shape->dive && one_in(100)) {
			event.paused = one_in(4) ? 0 : (uint32_t)random_bits();
			event.flags = EVENT_PAUSE;
		} else if (!depth || events.count < shape->dive ||
			   (events.count < shape->events && one_in(2))) {
			event.site = random_site(shape->sites);
			event.flags = one_in(30) ? EVENT_RESUMED : 0;
			depth++;
		} else {
			event.flags = one_in(30) ? endings[random_below(COUNT_OF(endings))] : 0;
			depth--;
		}
		if (!shape->has_untimed || (event.site ? event.site % 4 == 0 : one_in(2)))
			time += random_delta();
		event.time = time;
		vector_push(&events, event);
	}
	return events;
}

static struct trace *trace_of(const event_list *events, const struct shape *shape)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);
	struct trace_writer writer;
	struct encoder encoder;
	char path[32];

	trace_writer_init(&writer, fd);
	for (uint32_t i = 0; i < shape->sites; i++)
		trace_writer_add(&writer, BLOCK_SITES, &(struct trace_site){ 0 });
	encoder_init(&encoder, &writer,
		     trace_writer_add(&writer, BLOCK_THREADS, &(struct trace_thread){ 0 }));
	for (size_t at = 0, count; at < events->count; at += count) {
		count = random_below(EVENT_BATCH + 1);
		count = MIN(count, events->count - at);
		encoder_add(&encoder, events->items + at, count, &(struct cursor){ 0 },
			    shape->block_events);
	}
	encoder_flush(&encoder);
	encoder_deinit(&encoder);
	trace_writer_finish(&writer, &(struct trace_end){ 0 });
	trace_writer_deinit(&writer);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct trace *trace = must(trace_open(path));

	close(fd);
	return trace;
}

static event_list read_events(struct trace *trace, uint32_t max_depth)
{
	event_list events = { 0 };
	struct reader reader;

	reader_init(&reader, trace, 1, max_depth);
	for (size_t count = 1; count; events.count += count) {
		vector_grow(&events, events.count + EVENT_BATCH);
		events.count -= EVENT_BATCH;
		count = reader_next(&reader, events.items + events.count);
	}
	reader_deinit(&reader);
	return events;
}

static bool is_call(const struct event *event)
{
	return event->site && !(event->flags & (EVENT_PAUSE | EVENT_RESUMED));
}

static void check_reading(struct trace *trace, const event_list *written, uint32_t max_depth)
{
	AUTO_FREE event_list read = read_events(trace, max_depth);
	size_t depth = 0, kept = 0;

	vector_each(event, written) {
		bool pause = event->flags & EVENT_PAUSE;

		depth -= !pause && !event->site;
		if (depth < max_depth) {
			assert_true(kept < read.count);
			assert_memory_equal(&read.items[kept++], event, sizeof(*event));
		}
		depth += !pause && event->site;
	}
	assert_int_equal(kept, read.count);
	assert_true(trace->complete);
}

static void check_round_trip(struct shape shape)
{
	AUTO_FREE event_list events = random_events(&shape);
	AUTO_CLOSE struct trace *trace = trace_of(&events, &shape);
	uint64_t calls = 0;

	vector_each(event, &events)
		calls += is_call(event);
	assert_int_equal(trace->events.items[1].calls, calls);
	check_reading(trace, &events, DEPTH_UNLIMITED);
	check_reading(trace, &events, 1);
	check_reading(trace, &events, 1 + random_below(shape.dive + 40));
}

static void random_streams(void **state)
{
	for (int seed = 0; seed < 100; seed++) {
		random_seed(seed);
		check_round_trip((struct shape){ 1 + random_below(4000), random_below(2) * seed,
						 1 + random_below(300), random_below(2000),
						 false });
	}
}

static void high_sites_in_full_blocks(void **state)
{
	random_seed(1);
	check_round_trip(
		(struct shape){ 3 * ENCODER_BLOCK_EVENTS, 0, UINT16_MAX + 5, SIZE_MAX, false });
}

static void untimed_events_with_low_sites_and_high(void **state)
{
	for (uint32_t sites = 30; sites < 2 * UINT16_MAX; sites *= 6) {
		random_seed(sites);
		check_round_trip((struct shape){ 20000 + random_below(9), 0, sites, 9000, true });
	}
}

static void deep_stacks_stay_cheap(void **state)
{
	struct shape shape = { 100000, 50000, 100, 1024, false };

	random_seed(1);
	check_round_trip(shape);

	AUTO_FREE event_list events = random_events(&shape);
	AUTO_CLOSE struct trace *trace = trace_of(&events, &shape);

	assert_true(trace->size < 4 * events.count);
}

static void blocks_below_the_depth_are_not_read(void **state)
{
	struct shape shape = { 20000, 2000, 100, 1024, false };

	random_seed(1);

	AUTO_FREE event_list events = random_events(&shape);
	AUTO_CLOSE struct trace *trace = trace_of(&events, &shape);
	size_t spoiled = 0;

	vector_each(block, &trace->events.items[1].blocks) {
		block->body_checksum ^= block->summary.least_depth >= 5;
		spoiled += block->summary.least_depth >= 5;
	}
	assert_true(spoiled > 10);
	check_reading(trace, &events, 5);
}

/* Spoils some blocks, and returns the calls of the others. Each has its caller's site as flags. */
static event_list spoil_blocks(struct trace *trace, const event_list *events)
{
	AUTO_FREE VECTOR(uint32_t) stack = { 0 };
	const struct event *event = events->items;
	event_list calls = { 0 };

	vector_push(&stack, 0);
	vector_each(block, &trace->events.items[1].blocks) {
		bool lost = one_in(4) || block->summary.sequence == 1;

		block->body_checksum ^= lost;
		for (size_t i = 0; i < block->summary.events; i++, event++) {
			if (is_call(event) && !lost)
				vector_push(&calls, (struct event){ .time = event->time,
								    .site = event->site,
								    .flags = vector_last(&stack) });
			if (event->flags & EVENT_PAUSE)
				continue;
			if (event->site)
				vector_push(&stack, event->site);
			else
				stack.count--;
		}
	}
	return calls;
}

static void check_missing_blocks(struct shape shape)
{
	AUTO_FREE event_list events = random_events(&shape);
	AUTO_CLOSE struct trace *trace = trace_of(&events, &shape);
	AUTO_FREE event_list calls = spoil_blocks(trace, &events);
	AUTO_FREE event_list read = read_events(trace, DEPTH_UNLIMITED);
	AUTO_FREE VECTOR(uint32_t) stack = { 0 };
	size_t found = 0;

	vector_push(&stack, 0);
	vector_each(event, &read) {
		assert_true(event == read.items || event->time >= event[-1].time);
		if (is_call(event)) {
			struct event call = { .time = event->time, .site = event->site };

			if (found == calls.count)
				abort();
			/* Of a deep stack, a block holds only the top. */
			call.flags = shape.dive && stack.count == 1 ? calls.items[found].flags :
								      vector_last(&stack);
			assert_memory_equal(&call, &calls.items[found++], sizeof(call));
		}
		if (event->flags & EVENT_PAUSE)
			continue;
		if (event->site)
			vector_push(&stack, event->site);
		else
			assert_true(--stack.count);
	}
	assert_int_equal(found, calls.count);
	assert_int_equal(stack.count, 1);
	assert_false(trace->complete);
}

static void missing_blocks_take_only_their_own_calls(void **state)
{
	for (int seed = 0; seed < 40; seed++) {
		random_seed(seed);
		check_missing_blocks((struct shape){ 5000, seed % 2 * 1000UL, 200, 300, false });
	}
}

static void readers_short_of_memory_decode_again(void **state)
{
	struct shape shape = { 10000, 0, 100, 4000, false };

	random_seed(1);

	AUTO_FREE event_list events = random_events(&shape);
	AUTO_CLOSE struct trace *trace = trace_of(&events, &shape);

	trace->decoded_bytes = SIZE_MAX / 2;
	check_reading(trace, &events, DEPTH_UNLIMITED);
	assert_int_equal(trace->decoded_bytes, SIZE_MAX / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_streams),
		cmocka_unit_test(high_sites_in_full_blocks),
		cmocka_unit_test(untimed_events_with_low_sites_and_high),
		cmocka_unit_test(deep_stacks_stay_cheap),
		cmocka_unit_test(blocks_below_the_depth_are_not_read),
		cmocka_unit_test(missing_blocks_take_only_their_own_calls),
		cmocka_unit_test(readers_short_of_memory_decode_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
