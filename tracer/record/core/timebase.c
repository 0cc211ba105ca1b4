#include "record/core/timebase.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <ftr/counter.h>
#include <ftr/time_namespace.h>

#include "base/error.h"
#include "base/units.h"
#include "base/workers.h"

#define RATE_BITS 32
#define MEASUREMENTS 5

bool counter_is_trusted(void)
{
	if (FTR_COUNTER_IS_ALWAYS_STEADY)
		return true;

	/* The kernel drops a clock source from this list when it finds it unstable. */
	FILE *file =
		fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
	char word[64];
	bool found = false;

	while (file && !found && fscanf(file, "%63s", word) == 1)
		found = !strcmp(word, FTR_COUNTER_CLOCKSOURCE);
	if (file)
		fclose(file);
	return found;
}

int64_t own_clock_offset(void)
{
	struct ftr_time_namespace facts = { 0 };
	const int fd = open(FTR_TIME_OFFSETS, O_RDONLY | O_CLOEXEC);
	int64_t offset = 0;

	if (fd < 0)
		return 0;
	if (read(fd, facts.offsets, sizeof(facts.offsets) - 1) > 0 &&
	    readlink(FTR_OWN_TIME, facts.own, sizeof(facts.own)) > 0 &&
	    readlink(FTR_CHILDRENS_TIME, facts.childrens, sizeof(facts.childrens)) > 0)
		ftr_monotonic_offset(&facts, &offset);
	close(fd);
	return offset;
}

uint64_t timebase_now(const struct timebase *timebase)
{
	/* Else the CPU may read the counter before a load that gives a later time of the program's.
	 */
	ftr_counter_fence();
	return timebase->clock == FTR_CLOCK_COUNTER ?
		       ftr_counter_read() :
		       monotonic_ns() - (uint64_t)timebase->clock_offset;
}

/* Reads both clocks, several times over in case of an interruption between them. */
static struct instant measure(const struct timebase *timebase)
{
	struct instant best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < MEASUREMENTS; i++) {
		uint64_t before = timebase_now(timebase), ns = monotonic_ns();
		uint64_t width = timebase_now(timebase) - before;

		if (width <= least) {
			least = width;
			best = (struct instant){ before + width / 2, ns - timebase->origin };
		}
	}
	return best;
}

void timebase_init(struct timebase *timebase, enum ftr_clock clock)
{
	*timebase = (struct timebase){ .clock = clock, .clock_offset = own_clock_offset() };
	timebase->measured = measure(timebase);
	timebase->origin = timebase->measured.ns;
	timebase->measured.ns = 0;
	vector_push(&timebase->spans, (struct time_span){ .start = timebase->measured });
}

void timebase_deinit(struct timebase *timebase)
{
	vector_deinit(&timebase->spans);
}

static inline uint64_t within(const struct time_span *span, uint64_t ticks)
{
	return span->start.ns + (uint64_t)((unsigned __int128)ticks * span->rate >> RATE_BITS);
}

/* Adds a span that reaches as far into the future as the last two measurements can predict. */
static void extend(struct timebase *timebase)
{
	const struct time_span *last = &vector_last(&timebase->spans);
	struct instant start = { last->start.ticks + last->ticks, within(last, last->ticks) };
	struct instant now = measure(timebase);
	uint64_t elapsed = MAX(now.ticks, timebase->measured.ticks + 1) - timebase->measured.ticks;
	uint64_t elapsed_ns = now.ns - timebase->measured.ns;
	double share = MIN((double)MIN(now.ns, NS_PER_SECOND) / (double)MAX(elapsed_ns, 1), 2);
	struct instant end = {
		MAX(now.ticks + (uint64_t)((double)elapsed * share), start.ticks + 1),
		MAX(now.ns + (uint64_t)((double)elapsed_ns * share), start.ns),
	};
	struct time_span span = { .start = start, .ticks = end.ticks - start.ticks };

	span.rate = (uint64_t)(((unsigned __int128)(end.ns - start.ns) << RATE_BITS) / span.ticks);
	timebase->measured = now;
	vector_push(&timebase->spans, span);
}

static bool is_beyond(const struct timebase *timebase, uint64_t ticks)
{
	const struct time_span *last = &vector_last(&timebase->spans);

	return ticks >= last->start.ticks + last->ticks;
}

/* Moves *ticks into range if need be. */
static struct time_span span_of(struct timebase *timebase, uint64_t *ticks)
{
	if (is_beyond(timebase, *ticks)) {
		workers_exclude();

		const uint64_t now = timebase_now(timebase);

		*ticks = MIN(*ticks, now);
		if (is_beyond(timebase, *ticks))
			extend(timebase);
	}

	const struct time_span *span = &vector_last(&timebase->spans);

	*ticks = MAX(*ticks, timebase->spans.items[0].start.ticks);
	while (span->start.ticks > *ticks)
		span--;
	return *span;
}

uint64_t timebase_ns(struct timebase *timebase, uint64_t ticks)
{
	struct time_span span = span_of(timebase, &ticks);

	return within(&span, ticks - span.start.ticks);
}

void timebase_convert(struct timebase *timebase, struct event *events, size_t count,
		      uint64_t *latest)
{
	uint64_t time = *latest;

	for (struct event *event = events, *end = events + count; event < end;) {
		uint64_t ticks = event->time;
		const struct time_span span = span_of(timebase, &ticks);
		/* This far into the span, 64 bits hold the product. */
		const uint64_t reach = MIN(span.ticks, UINT64_MAX / (span.rate | 1));
		const uint64_t first = within(&span, ticks - span.start.ticks);

		event++->time = time = MAX(time, first);
		if (first < time)
			continue;
			/* While the ticks rise, so do the times. No test then waits for a product.
			 */
#pragma GCC unroll 4
		for (uint64_t last = ticks - span.start.ticks; event < end; last = ticks) {
			ticks = event->time - span.start.ticks;
			if (unlikely(ticks < last || ticks >= reach))
				break;
			event++->time = time = span.start.ns + (ticks * span.rate >> RATE_BITS);
		}
	}
	*latest = time;
}

double timebase_ns_per_tick(struct timebase *timebase)
{
	uint64_t now = timebase_now(timebase);

	return (double)timebase_ns(timebase, now) /
	       (double)MAX(now - timebase->spans.items->start.ticks, 1);
}

uint64_t timebase_ticks_at(struct timebase *timebase, uint64_t time)
{
	uint64_t ticks = timebase_now(timebase), then = timebase_ns(timebase, ticks);
	double back =
		((double)then - (double)(time - timebase->origin)) / timebase_ns_per_tick(timebase);

	return back > 0 ? ticks - (uint64_t)back : ticks;
}
