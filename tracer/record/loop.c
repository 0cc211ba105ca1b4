#include "record/loop.h"

#include "base/units.h"
#include "record/launch/signals.h"
#include "record/symbolize/locator.h"

/* Waking the recorder costs a thread microseconds, so while chunks keep coming it polls. */
#define POLL_NS (400 * NS_PER_US)
#define DOZE_AFTER_NS (20 * NS_PER_MS)
#define CHECK_THREADS_NS (100 * NS_PER_MS)
/* The kernel's records ring no doorbell, and can fill a ring in twice this time. */
#define CHECK_RINGS_NS (10 * NS_PER_MS)
/* Even unfinished chunks are written this often, so that the file is never far behind. */
#define FLUSH_NS NS_PER_SECOND

/* A thread that only counts fills no chunk, and a budget must hear from it all the same. */
#define CHECK_BUDGET_NS (5 * NS_PER_MS)

static void serve_output(struct drain *drain, struct output *output, uint64_t now)
{
	for (unsigned needs; (needs = output->ops->poll(output, now));) {
		drain_catch_up(drain, needs);
		output->ops->act(output, needs, now);
	}
}

static void serve_requests(struct drain *drain, struct output *output, struct requests *requests)
{
	for (unsigned needs; (needs = requests_begin_next(requests));) {
		drain_catch_up(drain, needs);
		serve_output(drain, output, monotonic_ns());
		requests_answer(requests);
	}
}

static uint64_t doze_time(const struct run_parts *parts, uint64_t now)
{
	/* The stops for system calls are timed by context switches, even while tracing is off. */
	const bool is_suspended = !parts->tracees->living && waiters_suspend(parts->waiters, now);

	if (!sampler_suspend(parts->sampler) || (waiters_are_open(parts->waiters) && !is_suspended))
		return CHECK_RINGS_NS;
	return is_suspended ? FLUSH_NS : CHECK_THREADS_NS;
}

void loop_follow(struct run *run, struct output *output, struct requests *requests)
{
	struct drain *drain = run->parts.drain;
	uint64_t now = monotonic_ns(), worked_at = now, checked_at = now, flushed_at = now;
	uint64_t metered_at = now, flushes = 0;

	for (;; now = monotonic_ns()) {
		const uint32_t ticket = segment_ticket(run->parts.segment);

		if (unlikely(signals_take_urgent()))
			serve_requests(drain, output, requests);
		if (run->is_over(run, now, requests->finish_asked_at))
			return;
		/* An output that is full must stop before any more is drained. */
		serve_output(drain, output, now);
		if (now - checked_at >= CHECK_THREADS_NS) {
			drain_catch_up(drain, DRAIN_DEAD_THREADS);
			serve_output(drain, output, now);
			checked_at = now;
		}
		if (now - flushed_at >= FLUSH_NS) {
			/* New functions soon grow rare, so lines are sought ever less often. */
			flushes++;
			locator_poll(output->symbolizer, !(flushes & (flushes - 1)));
			drain_catch_up(drain, DRAIN_FLUSH);
			flushed_at = now;
		}
		if (run->parts.has_budget && now - metered_at >= CHECK_BUDGET_NS) {
			drain_catch_up(drain, DRAIN_OPEN_CHUNKS);
			metered_at = now;
		}
		const bool dozes = now - worked_at >= DOZE_AFTER_NS;

		segment_set_dozing(run->parts.segment, dozes);
		if (drain_step(drain))
			worked_at = monotonic_ns();
		else
			run->sleep(run, ticket, dozes ? doze_time(&run->parts, now) : POLL_NS);
	}
}
