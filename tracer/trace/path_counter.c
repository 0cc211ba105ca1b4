#include "trace/path_counter.h"

#include <sys/param.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/order.h"
#include "base/units.h"

/* Below this, a recursive call is counted in the path of a caller from the same site. */
#define DEEPEST_RECURSION 100000
#define LONGEST_CYCLE 256
/* A thread may wait again and again within one call, and those waits must not pile up. */
#define MAX_QUEUED_WAITS 8192

/* A fine time has so many bits below the nanosecond, and lasts for years. */
#define FINE_BITS 6
#define FINE_UNIT_BITS (FINE_BITS + TRACE_TIME_SHIFT)

/* Fine times that the hooks of one call take. */
struct hook_cost {
	uint64_t inside, outside;
};

_Static_assert((int)PATH_RESUMED == (int)EVENT_RESUMED, "an entry's flag serves as its path's");

void path_counter_init(struct path_counter *counter, struct site_source sites)
{
	*counter = (struct path_counter){ .sites = sites };
	vector_grow(&counter->paths, 1);
	vector_grow(&counter->functions, 1);
}

void path_counter_deinit(struct path_counter *counter)
{
	vector_each(function, &counter->functions)
		for (int kind = 0; kind < DURATION_KINDS; kind++)
			histogram_deinit(&function->of[kind].rest);
	vector_deinit(&counter->queued_samples);
	keyed_deinit(&counter->samples);
	vector_deinit(&counter->functions);
	vector_deinit(&counter->paths);
	vector_deinit(&counter->stack);
	vector_deinit(&counter->waits);
	map_deinit(&counter->children);
	map_deinit(&counter->hosts);
	map_deinit(&counter->function_numbers);
	map_deinit(&counter->namesakes);
	map_deinit(&counter->site_functions);
}

struct site_identity site_identity_of(const struct trace_site *site,
				      const struct trace_function *function)
{
	return (struct site_identity){ site->function,
				       site->flags & SITE_UNTIMED ? HOOK_UNTIMED : site->style,
				       *function->name ?
					       XXH3_64bits(function->name, strlen(function->name)) :
					       site->function };
}

uint32_t path_counter_function(struct path_counter *counter, uint32_t site)
{
	if (map_get(&counter->site_functions, site))
		return map_get(&counter->site_functions, site);

	const struct site_identity identity = counter->sites.describe(counter->sites.context, site);
	const uint64_t key = identity.function * HOOK_STYLES + identity.style;
	uint32_t number = map_get(&counter->function_numbers, key);

	if (!number) {
		number = (uint32_t)counter->functions.count;

		const uint32_t namesake = map_get(&counter->namesakes, identity.name) ?: number;

		map_put(&counter->function_numbers, key, number);
		map_put(&counter->namesakes, identity.name, namesake);
		vector_push(&counter->functions,
			    (struct counted_function){ .site = site,
						       .namesake = namesake,
						       .style = (uint32_t)identity.style });
	}
	map_put(&counter->site_functions, site, number);
	return number;
}

static inline uint64_t child_key(uint32_t parent, uint32_t number, uint32_t flags)
{
	return (uint64_t)number << 32 | (flags & PATH_RESUMED) << 31 | parent;
}

uint32_t path_counter_child(struct path_counter *counter, uint32_t parent, const struct path *like)
{
	if (like->flags & PATH_RECURSIVE)
		parent = counter->paths.items[parent].host;

	const uint64_t key = child_key(parent, like->site, like->flags);
	uint32_t child = map_get(&counter->children, key);

	if (child)
		return child;
	child = (uint32_t)counter->paths.count;

	struct path path = { .parent = parent,
			     .site = like->site,
			     .flags = like->flags,
			     .host = child,
			     .function = like->function };
	const uint64_t host_key = child_key(parent, like->function, like->flags);

	if (like->flags & PATH_RECURSIVE) {
		path.host = map_get(&counter->hosts, host_key) ?: child;
		map_put(&counter->hosts, host_key, path.host);
	}
	vector_push(&counter->paths, path);
	map_put(&counter->children, key, child);
	return child;
}

__attribute__((noinline)) static uint32_t find_path(struct path_counter *counter,
						    const struct open_path *top, struct event entry)
{
	const size_t depth = (size_t)(top - counter->stack.items);
	struct path like = { .site = entry.site,
			     .flags = entry.flags & PATH_RESUMED,
			     .function = path_counter_function(counter, entry.site) };

	like.flags |=
		counter->functions.items[counter->functions.items[like.function].namesake].open ?
			PATH_RECURSIVE :
			0;
	for (size_t up = 0; depth >= DEEPEST_RECURSION && up < LONGEST_CYCLE; up++) {
		const struct path *caller = &counter->paths.items[(top - up)->path];

		if (caller->site == like.site && caller->flags == like.flags)
			return (top - up)->path;
	}

	const uint32_t path = path_counter_child(counter, top->path, &like);

	if (counter->paths.items[path].parent != top->path)
		map_put(&counter->children, child_key(top->path, like.site, like.flags), path);
	return path;
}

static inline void count_duration(struct durations *durations, uint64_t units)
{
	if (unlikely(units >= BRIEF_UNITS))
		histogram_add(&durations->rest, units << TRACE_TIME_SHIFT, 1);
	else if (unlikely(!++durations->brief[units]))
		histogram_add(&durations->rest, units << TRACE_TIME_SHIFT, UINT8_MAX + 1);
}

struct histogram durations_histogram(const struct durations *durations)
{
	struct histogram all = { 0 };

	histogram_join(&all, &durations->rest);
	for (uint64_t units = 0; units < BRIEF_UNITS; units++)
		if (durations->brief[units])
			histogram_add(&all, units << TRACE_TIME_SHIFT, durations->brief[units]);
	return all;
}

static uint64_t whole_units(uint64_t ns)
{
	return ns >> TRACE_TIME_SHIFT << TRACE_TIME_SHIFT;
}

/* One call's error may take it below zero. Sums keep that, so that the errors cancel out. */
static inline uint64_t own_units(uint64_t fine)
{
	return (uint64_t)MAX((int64_t)(fine + (1 << FINE_UNIT_BITS) / 2), 0) >> FINE_UNIT_BITS;
}

/* The total is in the file's unit. The self time of an untimed call is its host's. */
static inline void count_call(struct counted_function *functions, const struct hook_cost *costs,
			      const struct open_path *call, struct open_path *caller,
			      uint64_t total)
{
	const uint32_t style = functions[call->function].style;
	const struct hook_cost cost = costs[call->timed ? style : 0];
	const uint64_t self = total - call->in_callees;
	const uint64_t left = (self << FINE_UNIT_BITS) - cost.inside - call->tracer;
	const uint64_t own = left & -(uint64_t)(style != HOOK_UNTIMED);
	struct durations *of = functions[call->timed].of;

	caller->in_callees += total;
	caller->tracer += cost.outside - (left - own);
	caller->own_in_callees += own + call->own_in_callees;
	count_duration(&of[DURATION_TOTAL], total);
	count_duration(&of[DURATION_SELF], self);
	count_duration(&of[DURATION_OWN_TOTAL], own_units(own + call->own_in_callees));
	count_duration(&of[DURATION_OWN_SELF], own_units(own));
}

static void find_hook_costs(struct hook_cost *fine, const struct trace_cost *costs)
{
	for (int style = 0; style < HOOK_STYLES; style++) {
		const uint64_t whole = (costs[style].whole << FINE_BITS) / PS_PER_NS;
		const uint64_t inside = (costs[style].inside << FINE_BITS) / PS_PER_NS;

		fine[style] = (struct hook_cost){ inside, whole - inside };
	}
}

/* Takes entries and exits up to the first pause, and returns how many. */
static size_t count_calls(struct path_counter *counter, const struct event *events, size_t count)
{
	vector_reserve(&counter->stack, count);

	struct open_path *top = &vector_last(&counter->stack);
	/* Copies, which the stores to byte counters cannot be taken to change. */
	struct path *paths = counter->paths.items;
	struct counted_function *functions = counter->functions.items;
	struct map children = counter->children;
	struct hook_cost costs[HOOK_STYLES];
	size_t i = 0;

	find_hook_costs(costs, counter->sites.costs);
	for (; i < count && likely(!(events[i].flags & EVENT_PAUSE)); i++) {
		const struct event event = events[i];
		const uint64_t time = event.time >> TRACE_TIME_SHIFT;

		if (!event.site) {
			const struct open_path call = *top--;
			const uint64_t total = time - call.start, self = total - call.in_callees;

			paths[call.path].figures.self += self << TRACE_TIME_SHIFT;
			functions[call.function].outermost +=
				--functions[call.namesake].open ? 0 : total;
			count_call(functions, costs, &call, top, total);
			continue;
		}

		const uint32_t is_call = !(event.flags & EVENT_RESUMED);
		uint32_t path = map_get(&children, child_key(top->path, event.site, event.flags));

		if (unlikely(!path)) {
			path = find_path(counter, top, event);
			paths = counter->paths.items;
			functions = counter->functions.items;
			children = counter->children;
		}
		paths[top->path].figures.callees += is_call;
		paths[path].figures.calls += is_call;

		const uint32_t own = paths[path].function;

		*++top = (struct open_path){ time, .path = path, own, functions[own].namesake,
					     own * is_call };
		functions[top->namesake].open++;
	}
	counter->stack.count = (size_t)(top - counter->stack.items) + 1;
	return i;
}

static struct path_sums *innermost(const struct path_counter *counter)
{
	return &counter->paths.items[vector_last(&counter->stack).path].figures;
}

/* A wait for the recorder is a wait to the kernel too, and must not be taken out twice. */
static void count_pause(struct path_counter *counter, const struct event *pause)
{
	struct path_sums *figures = innermost(counter);
	uint64_t overlap = counter->last_wait_end + pause->paused >= whole_units(pause->time) ?
				   pause->paused :
				   0;

	figures->paused += pause->paused;
	vector_last(&counter->stack).tracer += (uint64_t)pause->paused << FINE_BITS;
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		const uint64_t part = MIN(overlap, counter->gap_waits[kind]);

		counter->gap_waits[kind] -= part;
		figures->waited_in_pause[kind] += part;
		overlap -= part;
	}
}

static void count_events(struct path_counter *counter, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count;) {
		if (events[i].flags & EVENT_PAUSE) {
			count_pause(counter, &events[i++]);
		} else {
			i += count_calls(counter, events + i, count - i);
			memset(counter->gap_waits, 0, sizeof(counter->gap_waits));
		}
	}
	if (count)
		counter->time = whole_units(events[count - 1].time);
}

static void place_wait(struct path_counter *counter, uint64_t limit)
{
	const struct wait *wait = &counter->waits.items[counter->waits_placed++];
	const uint64_t start = MAX(wait->start, counter->time), end = MIN(wait->end, limit);
	const enum wait_kind kind = wait->kind == PAUSE_BLOCKED ? WAIT_BLOCKED : WAIT_PREEMPTED;

	if (end > start) {
		innermost(counter)->waited[kind] += end - start;
		counter->gap_waits[kind] += end - start;
		counter->time = counter->last_wait_end = end;
	}
}

static void drop_placed_waits(struct path_counter *counter)
{
	if (counter->waits_placed < (counter->waits.count + 1) / 2 || !counter->waits_placed)
		return;
	counter->waits.count -= counter->waits_placed;
	memmove(counter->waits.items, counter->waits.items + counter->waits_placed,
		counter->waits.count * sizeof(struct wait));
	counter->waits_placed = 0;
}

void path_counter_add_wait(struct path_counter *counter, struct wait wait)
{
	wait.start = whole_units(wait.start);
	wait.end = whole_units(wait.end);
	vector_push(&counter->waits, wait);
}

void path_counter_shorten_waits(struct path_counter *counter)
{
	struct wait *waits = counter->waits.items + counter->waits_placed;
	const size_t count = counter->waits.count - counter->waits_placed;
	uint64_t blocked = 0, all = 0;

	if (count < MAX_QUEUED_WAITS)
		return;
	for (size_t i = 0; i < count / 2; i++) {
		all += waits[i].end - waits[i].start;
		blocked += waits[i].kind == PAUSE_BLOCKED ? waits[i].end - waits[i].start : 0;
	}

	const uint64_t end = waits[count / 2 - 1].end;

	waits[count / 2 - 2] = (struct wait){ end - all, end - all + blocked, PAUSE_BLOCKED };
	waits[count / 2 - 1] = (struct wait){ end - all + blocked, end, PAUSE_PREEMPTED };
	counter->waits_placed += count / 2 - 2;
	drop_placed_waits(counter);
}

static bool is_wait_due(const struct path_counter *counter, struct event event)
{
	event.time = whole_units(event.time);
	return counter->waits_placed < counter->waits.count &&
	       wait_comes_before(&counter->waits.items[counter->waits_placed], &event);
}

static void add_among_waits(struct path_counter *counter, const struct event *events, size_t count)
{
	if (count && !counter->stack.count) {
		counter->first = counter->time = whole_units(events->time);
		vector_grow(&counter->stack, 1);
	}
	while (count && counter->waits_placed < counter->waits.count &&
	       counter->waits.items[counter->waits_placed].start < events[count - 1].time) {
		size_t before = 0;

		while (before < count && !is_wait_due(counter, events[before]))
			before++;
		count_events(counter, events, before);
		events += before;
		count -= before;
		if (count)
			place_wait(counter, whole_units(events->time));
	}
	count_events(counter, events, count);
	drop_placed_waits(counter);
}

void path_counter_join_samples(struct path_counter *counter, struct path_samples more)
{
	struct path_samples *sum =
		keyed_get(&counter->samples, map_key(more.path, (uint32_t)more.sampled_address));

	more.count += sum->count;
	more.weight += sum->weight;
	*sum = more;
}

void path_counter_add_sample(struct path_counter *counter, struct sample sample,
			     uint64_t interrupt_ns)
{
	vector_push(&counter->queued_samples, sample);
	counter->interrupt_ns = interrupt_ns;
}

/* A sample before the thread's first event is in no call. */
static void place_sample(struct path_counter *counter, const struct sample *sample)
{
	if (!counter->stack.count)
		return;

	struct open_path *top = &vector_last(&counter->stack);

	top->tracer += MIN(counter->interrupt_ns, sample->weight) << FINE_BITS;
	path_counter_join_samples(
		counter,
		(struct path_samples){ top->path, sample->sampled_address, 1, sample->weight });
}

void path_counter_place_samples(struct path_counter *counter, uint64_t time)
{
	const size_t count =
		vector_count_leading(sample, &counter->queued_samples, sample->time <= time);

	for (size_t i = 0; i < count; i++)
		place_sample(counter, &counter->queued_samples.items[i]);
	vector_drop(&counter->queued_samples, count);
}

void path_counter_add(struct path_counter *counter, const struct event *events, size_t count)
{
	const struct sample *samples = counter->queued_samples.items;
	size_t placed = 0;

	for (; count && placed < counter->queued_samples.count &&
	       samples[placed].time < events[count - 1].time;
	     placed++) {
		size_t before = 0;

		while (events[before].time <= samples[placed].time)
			before++;
		add_among_waits(counter, events, before);
		events += before;
		count -= before;
		/* A pause has timed all that was within it. */
		if (!(events->flags & EVENT_PAUSE) ||
		    samples[placed].time + events->paused < events->time)
			place_sample(counter, &samples[placed]);
	}
	if (placed)
		vector_drop(&counter->queued_samples, placed);
	add_among_waits(counter, events, count);
}

void path_counter_end(struct path_counter *counter, uint64_t time)
{
	const struct event exit = { .time = MAX(time, counter->time),
				    .flags = EVENT_INFERRED | EVENT_UNFINISHED };

	while (counter->stack.count > 1)
		path_counter_add(counter, &exit, 1);
	if (counter->stack.count)
		counter->paths.items->figures.self +=
			counter->time - counter->first -
			(counter->stack.items->in_callees << TRACE_TIME_SHIFT);
	vector_deinit(&counter->stack);
	vector_deinit(&counter->queued_samples);
	vector_deinit(&counter->waits);
	counter->waits_placed = 0;
}

/* The copy's number for one of the counter's functions, which is added if need be. */
static uint32_t copy_function(struct path_counter *copy, const struct path_counter *counter,
			      uint32_t *numbers, uint32_t function)
{
	if (function && !numbers[function]) {
		numbers[function] = (uint32_t)copy->functions.count;
		vector_push(&copy->functions,
			    (struct counted_function){
				    .site = counter->functions.items[function].site,
				    .style = counter->functions.items[function].style });
	}
	return numbers[function];
}

void path_counter_init_copy(struct path_counter *copy, const struct path_counter *counter)
{
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, counter->functions.count);

	path_counter_init(copy, counter->sites);
	copy->first = counter->first;
	copy->time = counter->time;
	vector_grow(&copy->paths, counter->paths.count);
	memcpy(copy->paths.items, counter->paths.items, counter->paths.count * sizeof(struct path));
	for (size_t i = counter->waits_placed; i < counter->waits.count; i++)
		vector_push(&copy->waits, counter->waits.items[i]);
	vector_each(call, &counter->stack) {
		struct open_path open = *call;

		open.function = copy_function(copy, counter, numbers, call->function);
		open.namesake = copy_function(copy, counter, numbers, call->namesake);
		open.timed = numbers[call->timed];
		copy->functions.items[open.namesake].open++;
		vector_push(&copy->stack, open);
	}
}
