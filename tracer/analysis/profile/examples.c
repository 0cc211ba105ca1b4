#include "analysis/profile/examples.h"

#include <sys/param.h>

#include "analysis/read/calls.h"
#include "analysis/read/capabilities.h"

#define MAX_IN_BIN 10

/* The slowest calls so far of one bin, or of a whole function; the slowest first. */
struct podium {
	example_list calls;
	size_t room;
};

static void offer(struct podium *podium, struct example call)
{
	size_t place = podium->calls.count;

	if (place < podium->room)
		vector_push(&podium->calls, call);
	else if (!place || call.total <= podium->calls.items[--place].total)
		return;
	for (; place && podium->calls.items[place - 1].total < call.total; place--)
		podium->calls.items[place] = podium->calls.items[place - 1];
	podium->calls.items[place] = call;
}

static size_t bin_of(const bin_list *bins, uint64_t total)
{
	size_t bin = 0;

	while (bin + 1 < bins->count && total > bins->items[bin].to)
		bin++;
	return bin;
}

static int slowest_first(const void *left, const void *right)
{
	const struct example *a = left, *b = right;

	return COMPARE(b->total, a->total)	     ?:
		       COMPARE(a->thread, b->thread) ?:
		       COMPARE(a->end, b->end)	     ?:
						       COMPARE(b->level, a->level);
}

static void gather(struct function_examples *examples, struct podium *podiums)
{
	example_list *calls = &examples->calls;
	size_t kept = 0;

	for (struct podium *podium = podiums; podium <= podiums + examples->bins.count; podium++) {
		vector_append(calls, podium->calls.items, podium->calls.count);
		vector_deinit(&podium->calls);
	}
	vector_sort(calls, slowest_first);
	vector_each(call, calls)
		if (!kept || slowest_first(call, &calls->items[kept - 1]))
			calls->items[kept++] = *call;
	calls->count = kept;
}

static void find_calls(examples_by_function *examples, const struct selection *selection,
		       size_t room)
{
	/* Each function's podiums are one for each bin, and then one for all its calls. */
	AUTO_FREE size_t *firsts = NEW_ARRAY(size_t, examples->count);
	AUTO_FREE VECTOR(struct podium) podiums = { 0 };
	AUTO_CALL_READER reader;

	for (size_t function = 0; function < examples->count; function++) {
		firsts[function] = podiums.count;
		for (size_t bin = 0; bin < examples->items[function].bins.count; bin++)
			vector_push(&podiums, (struct podium){ .room = room });
		vector_push(&podiums, (struct podium){ .room = MIN(5 * MAX(room, 1), MAX_IN_BIN) });
	}
	call_reader_init(&reader, selection, 0);
	for (struct call call; call_reader_next(&reader, &call);) {
		const bin_list *bins = &examples->items[call.function].bins;
		struct podium *own = &podiums.items[firsts[call.function]];
		const struct example example = { call.total, call.start, call.end,
						 (uint32_t)reader.thread,
						 (uint32_t)reader.callers.count };

		if (call.flags & EVENT_RESUMED || !bins->count)
			continue;
		offer(&own[bin_of(bins, call.total)], example);
		offer(&own[bins->count], example);
	}
	for (size_t function = 0; function < examples->count; function++)
		gather(&examples->items[function], &podiums.items[firsts[function]]);
}

void examples_init(examples_by_function *examples, const struct selection *selection,
		   const struct summary *summary, unsigned max_bins, size_t most)
{
	size_t filled = 1;

	*examples = (examples_by_function){ 0 };
	vector_grow(examples, selection->names.functions.count);
	for (size_t i = 1; i < MIN(summary->call_times.rows.count, examples->count); i++) {
		examples->items[i].bins = histogram_bins(
			&summary->call_times.rows.items[i].of[FIGURE_TOTAL].histogram, max_bins);
		vector_each(bin, &examples->items[i].bins)
			filled += bin->count > 0;
	}
	if (selection_can(selection, CAP_TIMELINE))
		find_calls(examples, selection, MIN(MAX(most / filled, 1), MAX_IN_BIN));
}

void examples_deinit(examples_by_function *examples)
{
	vector_each(function, examples) {
		vector_deinit(&function->bins);
		vector_deinit(&function->calls);
	}
	vector_deinit(examples);
}
