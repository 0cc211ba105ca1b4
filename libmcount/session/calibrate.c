#include "session/calibrate.h"

#include "arch.h"
#include "session/clock.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/table.h"

/* The first calls are a warm-up, which brings the probe into the caches. */
#define CALLS (CALIBRATION_SLOTS / 2)
#define WARM_UP_CALLS (CALLS - FTR_CALLS_PER_SAMPLE - 1)
#define FIRST_SAMPLES 5
/* A counted call takes about a tick, so a sample is the mean of several. */
#define COUNTING_ROUNDS 8

static struct ftr_event scratch[2 * CALLS];
/* The hook that is measuring may be near the end of a small stack. */
static _Alignas(16) char stack[8192];
/* A process's id, so that a forked child finds the scratch space free. */
static PER_SESSION uint32_t scratch_owner;
static PER_SESSION unsigned kinds_known, kinds_measurable, last_kind;
static void (*probes[FTR_SITE_KINDS])(void);
/* See calibrate_set_callers_cost. */
static uint32_t callers_whole[FTR_SITE_KINDS], callers_inside[FTR_SITE_KINDS];

static bool take_scratch(void)
{
	/* A probe takes the fast paths, which are closed to a thread that has clones. */
	return !own_thread.clones && __atomic_exchange_n(&scratch_owner, this_thread.process,
							 __ATOMIC_ACQUIRE) != this_thread.process;
}

static void release_scratch(void)
{
	__atomic_store_n(&scratch_owner, 0, __ATOMIC_RELEASE);
}

/* Runs the probe, and gives the ticks of FTR_CALLS_PER_SAMPLE calls by their own events. */
static struct ftr_cost_sample measure_by_events(enum ftr_site_kind kind,
						const struct ftr_event *slots)
{
	const struct ftr_event *first = &slots[2 * (size_t)WARM_UP_CALLS];
	const struct ftr_event *last = first + 2 * (size_t)FTR_CALLS_PER_SAMPLE;
	uint64_t inside = 0;

	arch_run_probe(probes[kind], CALLS, stack + sizeof(stack));
	for (const struct ftr_event *entry = first; entry < last; entry += 2)
		inside += entry[1].time - entry->time;
	return (struct ftr_cost_sample){ last->time, kind, (uint32_t)(last->time - first->time),
					 .inside = (uint32_t)inside };
}

static uint64_t time_calls(void (*probe)(void), unsigned calls)
{
	const uint64_t start = clock_now();

	arch_run_probe(probe, calls, stack + sizeof(stack));
	return clock_now() - start;
}

/*
 * For a probe whose hooks read no clock. It makes twice as many calls as the rounds of a sample
 * have, the first of them to warm up. The difference of two runs leaves out the cost of the clock.
 */
static struct ftr_cost_sample measure_from_outside(enum ftr_site_kind kind, unsigned rounds)
{
	const unsigned calls = rounds * FTR_CALLS_PER_SAMPLE;

	time_calls(probes[kind], calls - 2);

	const uint64_t one = time_calls(probes[kind], 1),
		       more = time_calls(probes[kind], 1 + calls);
	const uint32_t whole = more > one ? (uint32_t)((more - one) / rounds) : 0;

	return (struct ftr_cost_sample){ clock_now(), kind, whole, .inside = whole / 2 };
}

/* Returns false if the hooks did not count, as while tracing is off. */
static bool measure_counting(enum ftr_site_kind kind, struct ftr_cost_sample *sample)
{
	static struct ftr_count count, *const block = &count;

	count.word = 2ULL * COUNTING_ROUNDS * FTR_CALLS_PER_SAMPLE;
	this_thread.counts = &block;
	*sample = measure_from_outside(kind, COUNTING_ROUNDS);
	return !count.word;
}

static void take_sample(enum ftr_site_kind kind, struct ftr_event *slots)
{
	const struct thread saved = this_thread;

	this_thread.cursor = thread_cursor_over(slots, 2 * CALLS);
	this_thread.in_runtime = true;
	this_thread.is_muted = false;
	thread_allow_fast_paths(true);

	const bool counts = kind >= FTR_SITE_COUNTED;
	struct ftr_cost_sample taken;
	bool is_whole = true;

	if (counts)
		is_whole = measure_counting(kind, &taken);
	else if (kind == FTR_SITE_UNTIMED)
		taken = measure_from_outside(kind, 1);
	else
		taken = measure_by_events(kind, slots);
	/* While tracing is off the hooks take no slots, and the sample is discarded. */
	for (struct ftr_event *unused; (unused = thread_try_reserve(1)); is_whole &= counts)
		__atomic_store_n(&unused->tag, FTR_TAG_FILLER, __ATOMIC_RELEASE);
	this_thread = saved;
	if (!is_whole)
		return;

	uint32_t number = session_new_id(&shared->last_cost_sample);
	struct ftr_cost_sample *sample = &shared->cost_samples[number % FTR_COST_SAMPLES];

	*sample = taken;
	sample->whole += __atomic_load_n(&callers_whole[kind], __ATOMIC_RELAXED);
	sample->inside += __atomic_load_n(&callers_inside[kind], __ATOMIC_RELAXED);
	__atomic_store_n(&sample->number, number, __ATOMIC_RELEASE);
}

bool calibrate_knows(enum ftr_site_kind kind)
{
	return kind == FTR_SITE_LEAVE ||
	       __atomic_load_n(&kinds_known, __ATOMIC_RELAXED) >> kind & 1;
}

void calibrate_first_use(enum ftr_site_kind kind, void (*probe)(void))
{
	if (!take_scratch())
		return;
	if (probe && !calibrate_knows(kind)) {
		probes[kind] = probe;
		kinds_measurable |= 1U << kind;
		for (int i = 0; i < FIRST_SAMPLES; i++)
			take_sample(kind, scratch);
	}
	__atomic_or_fetch(&kinds_known, 1U << kind, __ATOMIC_RELAXED);
	release_scratch();
}

void calibrate_again(struct ftr_event *slots)
{
	bool taken = take_scratch(), measures = taken && kinds_measurable;

	if (measures) {
		unsigned later = kinds_measurable & -(2U << last_kind);

		last_kind = (unsigned)__builtin_ctz(later ?: kinds_measurable);
		take_sample(last_kind, slots ?: scratch);
	}
	if (taken)
		release_scratch();
	for (int i = 0; slots && !measures && i < CALIBRATION_SLOTS; i++)
		__atomic_store_n(&slots[i].tag, FTR_TAG_FILLER, __ATOMIC_RELEASE);
}

void calibrate_set_callers_cost(enum ftr_site_kind kind, uint32_t whole, uint32_t inside)
{
	__atomic_store_n(&callers_whole[kind], whole, __ATOMIC_RELAXED);
	__atomic_store_n(&callers_inside[kind], inside < whole ? inside : whole, __ATOMIC_RELAXED);
}
