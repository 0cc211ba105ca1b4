#include "record/core/costs.h"

#include <math.h>
#include <sys/param.h>

#define BUCKETS_PER_OCTAVE 8
/* A sample of more than twice the median was interrupted. */
#define OUTLIER_BUCKETS BUCKETS_PER_OCTAVE
#define SAMPLES_PER_WINDOW 32
/*
 * After each this many windows the later ones are longer, so that a day's trace does not have
 * millions.
 */
#define WINDOWS_PER_STEP 4096

enum hook_style style_of_site_kind(unsigned kind)
{
	static const uint8_t styles[] = {
		[FTR_SITE_ENTER] = HOOK_CYG,	    [FTR_SITE_LEAVE] = HOOK_CYG,
		[FTR_SITE_MCOUNT] = HOOK_MCOUNT,    [FTR_SITE_FENTRY] = HOOK_FENTRY,
		[FTR_SITE_PATCH] = HOOK_PATCH,	    [FTR_SITE_LIBRARY] = HOOK_LIBRARY,
		[FTR_SITE_SYNTHETIC] = HOOK_PYTHON, [FTR_SITE_REGION] = HOOK_REGION,
		[FTR_SITE_BUILTIN] = HOOK_BUILTIN,  [FTR_SITE_UNTIMED] = HOOK_UNTIMED,
		[FTR_SITE_COUNTED] = HOOK_COUNTED,  [FTR_SITE_COUNTED_PATCH] = HOOK_COUNTED_PATCH,
	};

	return kind < COUNT_OF(styles) ? styles[kind] : 0;
}

static void add_sample(struct cost_bucket *buckets, const struct ftr_cost_sample *sample)
{
	struct cost_bucket *bucket =
		&buckets[MIN((size_t)(log2(sample->whole) * BUCKETS_PER_OCTAVE), COST_BUCKETS - 1)];

	bucket->count++;
	bucket->inside += sample->inside;
	bucket->whole += sample->whole;
	bucket->squares += (double)sample->whole * sample->whole;
}

static struct trace_cost summarise(const struct cost_bucket *buckets, double ps_per_tick)
{
	struct cost_bucket sum = { 0 };
	uint64_t count = 0, below = 0;
	size_t median = 0;

	for (size_t i = 0; i < COST_BUCKETS; i++)
		count += buckets[i].count;
	while (2 * (below += buckets[median].count) < count)
		median++;
	for (size_t i = 0; i <= median + OUTLIER_BUCKETS && i < COST_BUCKETS; i++) {
		sum.count += buckets[i].count;
		sum.inside += buckets[i].inside;
		sum.whole += buckets[i].whole;
		sum.squares += buckets[i].squares;
	}

	double samples = (double)sum.count, mean = (double)sum.whole / samples;
	double scale = ps_per_tick / FTR_CALLS_PER_SAMPLE;

	return (struct trace_cost){
		.samples = sum.count,
		.inside = (uint64_t)((double)sum.inside / samples * scale),
		.whole = (uint64_t)(mean * scale),
		.deviation = (uint64_t)(sqrt(MAX(sum.squares / samples - mean * mean, 0)) * scale),
	};
}

static void add_to_window(struct costs *costs, enum hook_style style,
			  const struct ftr_cost_sample *sample)
{
	struct cost_window *window = &costs->windows[style];
	double ps = 1000 * timebase_ns_per_tick(costs->timebase) / FTR_CALLS_PER_SAMPLE;

	if (sample->whole * ps > 2 * (double)costs->current[style].whole)
		return;
	window->start = window->start ?: sample->time;
	window->whole += sample->whole;
	if (++window->count < SAMPLES_PER_WINDOW * (1 + costs->windows_closed / WINDOWS_PER_STEP))
		return;
	costs->last_window_time =
		MAX(costs->last_window_time, timebase_ns(costs->timebase, window->start));
	costs->windows_closed++;
	vector_push(&costs->cost_samples,
		    (struct trace_cost_sample){
			    costs->last_window_time, style,
			    (uint64_t)((double)window->whole * ps / (double)window->count) });
	*window = (struct cost_window){ .start = sample->time };
}

void costs_update(struct costs *costs)
{
	const struct ftr_shared *shared = costs->shared;
	uint32_t last = __atomic_load_n(&shared->last_cost_sample, __ATOMIC_ACQUIRE);
	unsigned changed = 0;

	for (uint32_t left = MIN(last - costs->last_sample, FTR_COST_SAMPLES); left--;) {
		const struct ftr_cost_sample *entry =
			&shared->cost_samples[(last - left) % FTR_COST_SAMPLES];

		if (__atomic_load_n(&entry->number, __ATOMIC_ACQUIRE) != last - left)
			continue;

		struct ftr_cost_sample sample = *entry;
		enum hook_style style = style_of_site_kind(sample.kind);

		if (style && sample.whole && sample.inside <= sample.whole) {
			add_sample(costs->buckets[style], &sample);
			/*
			 * A hook that reads no clock is too short to show how the CPU's speed
			 * drifts.
			 */
			if (sample.kind < FTR_SITE_UNTIMED)
				add_to_window(costs, style, &sample);
			changed |= 1U << style;
		}
	}
	costs->last_sample = last;
	for (; changed; changed &= changed - 1) {
		enum hook_style style = __builtin_ctz(changed);

		costs->current[style] = summarise(costs->buckets[style],
						  1000 * timebase_ns_per_tick(costs->timebase));
		costs->current[style].style = style;
	}
}

void costs_write(struct costs *costs, struct trace_writer *writer, uint32_t run)
{
	vector_each(sample, &costs->cost_samples)
		trace_writer_add(writer, BLOCK_COST_SAMPLES, sample);
	vector_deinit(&costs->cost_samples);
	for (int style = 0; style < HOOK_STYLES; style++) {
		struct trace_cost *cost = &costs->current[style];

		cost->run = run;
		if (cost->samples)
			trace_writer_put(writer, BLOCK_COSTS, &costs->numbers[style], cost);
	}
}

void costs_restart(struct costs *costs)
{
	memset(costs->windows, 0, sizeof(costs->windows));
	memset(costs->buckets, 0, sizeof(costs->buckets));
	memset(costs->current, 0, sizeof(costs->current));
	memset(costs->numbers, 0, sizeof(costs->numbers));
}
