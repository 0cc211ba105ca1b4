#include "analysis/profile/attribution.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "analysis/read/sampled.h"

/* By chance alone, n samples seldom miss the time by more than this many times sqrt(n) of them. */
#define PLAUSIBLE_DEVIATIONS 3
/* Leaves room to add up the weights of an absurd trace. */
#define MAX_WEIGHT (1ULL << 62)
/* A node is short if it is expected to have fewer samples than this. */
#define SHORT_NODE_SAMPLES 2
/* The part of the samples in the tracer, where calls were counted. Its time goes to no leaf. */
#define COUNTING PART_IS_PATH
/* The rest of such a part is a node of the tree of stacks, and not a key. */
#define PART_IS_PATH (1U << 30)
#define PART_IS_BLOCKED (1U << 31)

/* The samples of one owner that fell in one part: its own function, a leaf's key, or a path. */
struct share {
	uint32_t owner; /* a node of the model; for the short nodes together, a function */
	uint32_t part;
	uint32_t run; /* only where the samples are counted for each run */
	uint32_t order; /* of its first sample */
	uint64_t samples, weight, faults;
	uint64_t time;
};

struct shares {
	VECTOR(struct share) all;
	struct map numbers; /* by owner and part: the place plus one */
	uint64_t weight; /* of all */
	uint64_t interrupt; /* how much of each sample's weight is missing from the nodes' times */
};

/* Takes a fraction of one amount after another. The running sum is rounded, so nothing is lost. */
struct fraction {
	uint64_t numerator, denominator;
	uint64_t seen, taken;
};

/* A leaf's claim on its parent's time, of what the leaves before it have left. */
struct claim {
	uint32_t owner, part;
	struct fraction fraction;
	struct fraction preempted; /* of the parent's preempted time, likewise */
};

struct attribution {
	const struct tree *model;
	const struct runs *runs;
	struct sample_request request;
	uint32_t counted_clock; /* the counter that gives leaves to counted functions alone; or 0 */
	VECTOR(struct claim) claims; /* those of one owner are together */
	uint32_t *first_claims; /* by node of the model: the place plus one, or 0 */
	struct shares counts; /* by owner, then by run */
	uint32_t *next_counts; /* by node of the model, likewise */
	struct tree stacks; /* of the frames below calls, by function */
	size_t nodes; /* that the model had before it got leaves */
};

static uint64_t fraction_take(struct fraction *fraction, uint64_t amount)
{
	const uint64_t before = fraction->taken;

	assert(fraction->numerator <= fraction->denominator);
	fraction->seen += amount;
	fraction->taken = (uint64_t)((unsigned __int128)fraction->seen * fraction->numerator /
				     (fraction->denominator ?: 1));
	return MIN(fraction->taken - before, amount);
}

static struct share *share_of(struct shares *shares, uint32_t owner, uint32_t part)
{
	uint32_t number = map_get(&shares->numbers, map_key(owner, part));

	if (!number) {
		number = (uint32_t)shares->all.count + 1;
		vector_push(&shares->all, (struct share){ owner, part, .order = number });
		map_put(&shares->numbers, map_key(owner, part), number);
	}
	return &shares->all.items[number - 1];
}

static void add_samples(struct shares *shares, struct share *share, uint64_t samples,
			uint64_t weight)
{
	weight = MIN(weight, MAX_WEIGHT - shares->weight);
	shares->weight += weight;
	share->weight += weight;
	share->samples += samples;
}

static void shares_deinit(struct shares *shares)
{
	vector_deinit(&shares->all);
	map_deinit(&shares->numbers);
}

static bool is_blocked(uint32_t part)
{
	return part & PART_IS_BLOCKED;
}

static int by_owner(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return COMPARE(a->owner, b->owner)				 ?:
		       COMPARE(is_blocked(a->part), is_blocked(b->part)) ?:
		       COMPARE(a->order, b->order);
}

/* The sample's frames, or the function of the innermost call if it has none. */
static uint32_t part_of(struct attribution *attribution, const struct sample_reader *reader,
			const struct sample *sample, uint32_t innermost)
{
	const struct selection *selection = &attribution->runs->all;
	const uint32_t function = reader->frames.count ? vector_last(&reader->frames) : innermost;
	uint32_t path = 0;

	if (sample->counter == attribution->counted_clock)
		return selection->names.functions.items[function].step &&
				       !selection->hides_counted ?
			       function :
			       innermost;
	if (attribution->request.lines)
		return (uint32_t)selection->names.functions.count +
		       attribution->request.lines->by_address[sample->sampled_address];
	if (!selection->counter || reader->frames.count < 2)
		return selection->counter ? function : innermost;
	vector_each(frame, &reader->frames)
		path = tree_child(&attribution->stacks, path, *frame);
	return path | PART_IS_PATH;
}

/*
 * Follows the sample's stack down the model. Samples are on the recorded clock, where -t may show
 * a call that the model lacks; the sample then goes to its caller, as its time does.
 */
static uint32_t find_node(const struct tree *model, const struct sample_reader *reader,
			  node_list *path)
{
	const uint32_t *functions = reader->selection.names.by_site;

	path->count = MIN(path->count, reader->unchanged + 1);
	for (uint32_t child;
	     path->count <= reader->stack.count &&
	     (child = tree_find_child(model, vector_last(path),
				      functions[reader->stack.items[path->count - 1]]));)
		vector_push(path, child);
	return vector_last(path);
}

static uint32_t shown_clock(const struct selection *selection)
{
	return selection->counter ? time_counter(selection->trace) : 0;
}

static void read_run(struct attribution *attribution, struct shares *times, uint32_t run)
{
	const struct sample_request *request = &attribution->request;
	const struct selection selection = runs_select(attribution->runs, run);
	const uint32_t clock = attribution->counted_clock ?: shown_clock(&selection);
	const uint32_t counted = request->with_counts ? selection.counter : 0;
	const uint32_t faults = request->with_faults ? fault_counter(selection.trace) : 0;
	const uint32_t blocked =
		shown_clock(&selection) && !request->lines ? blocked_counter(selection.trace) : 0;
	AUTO_FREE node_list path = { 0 };
	AUTO_SAMPLE_READER reader;

	vector_push(&path, 0);
	map_deinit(&attribution->counts.numbers);
	sample_reader_init(&reader, &selection);

	const bool finds_counting = reader.drops_tracer && selection.counted_clock;

	reader.drops_tracer &= !finds_counting;
	for (struct sample sample; sample_reader_next(&reader, &sample);) {
		const uint32_t node = find_node(attribution->model, &reader, &path);

		if (finds_counting &&
		    selection.trace->sampled_addresses.items[sample.sampled_address].flags &
			    ADDRESS_IN_TRACER) {
			if (node && sample.counter == clock)
				add_samples(times, share_of(times, node, COUNTING), reader.count,
					    sample.weight);
			continue;
		}

		const uint32_t own = attribution->model->nodes.items[node].function;
		uint32_t part = part_of(attribution, &reader, &sample, own);

		if (!sample.counter || (reader.stack.count && !node) ||
		    (sample.counter == attribution->counted_clock && !part))
			continue;
		/* A call keeps the time for which it was blocked with no frame below it. */
		if (sample.counter == blocked)
			part = (node && reader.frames.count < 2 ? own : part) | PART_IS_BLOCKED;

		struct share *count = share_of(&attribution->counts, node, part);

		count->run = run;
		count->faults += sample.counter == faults;
		if (sample.counter == counted)
			add_samples(&attribution->counts, count, 1, sample.weight);
		if (sample.counter == counted && request->lines)
			lines_count_sample(request->lines, &selection.names,
					   sample.sampled_address);
		if (sample.counter == clock || sample.counter == blocked) {
			const uint64_t before = times->weight;

			add_samples(times, share_of(times, node, part), reader.count,
				    sample.weight);
			count->time += node ? 0 : times->weight - before;
		}
	}
}

static uint64_t time_preempted(const struct tree *tree, uint32_t node)
{
	return metrics_get(&tree->metrics, METRIC_PREEMPTED, FIGURE_SELF, node);
}

/* Without waits, all the time counts as on the CPU. */
static uint64_t time_on_cpu(const struct tree *tree, uint32_t node)
{
	return self_of(&tree->metrics, node) -
	       metrics_get(&tree->metrics, METRIC_BLOCKED, FIGURE_SELF, node) -
	       time_preempted(tree, node);
}

/* The time of a node that such a part can have a share of. */
static uint64_t time_for(const struct tree *tree, uint32_t node, uint32_t part)
{
	return is_blocked(part) ? metrics_get(&tree->metrics, METRIC_BLOCKED, FIGURE_SELF, node) :
				  time_on_cpu(tree, node);
}

/*
 * The cost of timed hooks is out already, so counting gets only the time that nothing else
 * explains.
 */
static uint64_t counting_time(const struct shares *shares, const struct share *counting,
			      uint64_t time, uint64_t samples, uint64_t weight)
{
	const uint64_t explained = weight - interrupts_within(samples, weight, shares->interrupt);

	return counting ? MIN(counting->weight, time - MIN(time, explained)) : 0;
}

/*
 * Splits one owner's time on the CPU, or its blocked time, among its shares, which begin at first,
 * and returns their end. The part that is settled has been split already. If the time is far more
 * than the samples account for, as when it was spent in a kernel that was not sampled, each sample
 * moves only its own weight.
 */
static struct share *split(const struct shares *shares, struct share *first, uint64_t time,
			   uint64_t settled)
{
	struct share *end = first, *counting = NULL;
	uint64_t samples = 0, weight = 0, weight_given = 0, time_given = 0;

	for (; end < shares->all.items + shares->all.count && end->owner == first->owner &&
	       is_blocked(end->part) == is_blocked(first->part);
	     end++) {
		counting = end->part == COUNTING ? end : counting;
		samples += end == counting ? 0 : end->samples;
		weight += end == counting ? 0 : end->weight;
	}

	const uint64_t lost = counting_time(shares, counting, time, samples, weight);

	weight += lost;
	samples += counting ? counting->samples : 0;
	if ((double)time > (double)weight * (1 + PLAUSIBLE_DEVIATIONS / sqrt((double)samples)))
		time = weight;
	time -= MIN(time, settled);
	for (struct share *share = first; share < end; share++) {
		weight_given += share == counting ? lost : share->weight;
		share->time = (uint64_t)((unsigned __int128)time * weight_given / (weight ?: 1)) -
			      time_given;
		time_given += share->time;
	}
	return end;
}

/* The claims on one node must be made together. Left is its time that is yet unclaimed. */
static void claim(struct attribution *attribution, uint32_t node, uint32_t part, uint64_t time,
		  uint64_t *left)
{
	if (!time || (part & ~PART_IS_BLOCKED) == attribution->model->nodes.items[node].function)
		return;
	assert(time <= *left);
	vector_push(&attribution->claims,
		    (struct claim){ node, part, .fraction = { time, .denominator = *left } });
	if (!attribution->first_claims[node])
		attribution->first_claims[node] = (uint32_t)attribution->claims.count;
	*left -= time;
}

/* The short nodes of one function. */
struct short_nodes {
	uint64_t time, sampled_time; /* of all, and of those that have samples */
	struct share *next; /* the share that is being handed out */
	struct fraction moved; /* from each of the others */
};

/* Each node gives up the same fraction, to one share after another, so that leaves stay few. */
static void claim_short_nodes(struct attribution *attribution, struct shares *shares,
			      struct short_nodes *functions, const bool *is_candidate)
{
	const struct tree *model = attribution->model;

	vector_sort(&shares->all, by_owner);
	for (struct share *share = shares->all.items, *end;
	     share && share <= &vector_last(&shares->all);) {
		struct short_nodes *nodes = &functions[share->owner];

		nodes->next = share;
		nodes->moved.denominator = nodes->time - nodes->sampled_time;
		for (end = split(shares, share, nodes->time, nodes->sampled_time); share < end;
		     share++) {
			share->time = share->part == share->owner ? 0 : share->time;
			nodes->moved.numerator += share->time;
		}
	}
	for (uint32_t i = 1; i < model->nodes.count; i++) {
		struct short_nodes *nodes = &functions[model->nodes.items[i].function];
		uint64_t left = time_on_cpu(model, i);

		for (uint64_t due = is_candidate[i] ? fraction_take(&nodes->moved, left) : 0;
		     due;) {
			const uint64_t time = MIN(due, nodes->next->time);

			claim(attribution, i, nodes->next->part, time, &left);
			due -= time;
			nodes->next->time -= time;
			nodes->next += !nodes->next->time;
		}
	}
}

/* No sample shows where a thread was preempted, but that befalls code for as long as it runs. */
static void claim_preemption(struct attribution *attribution, uint32_t node, struct claim *first)
{
	const struct claim *const end = attribution->claims.items + attribution->claims.count;
	uint64_t on_cpu = time_on_cpu(attribution->model, node);
	uint64_t left = time_preempted(attribution->model, node);

	for (const struct claim *claim = first; claim < end && claim->owner == node; claim++)
		on_cpu -= claim->part == COUNTING ? claim->fraction.numerator : 0;
	for (struct claim *claim = first; claim < end && claim->owner == node; claim++) {
		if (claim->part == COUNTING || is_blocked(claim->part))
			continue;

		struct fraction share = { claim->fraction.numerator, .denominator = on_cpu };

		claim->preempted =
			(struct fraction){ fraction_take(&share, left), .denominator = left };
		left -= claim->preempted.numerator;
		on_cpu -= share.numerator;
	}
}

static void make_claims(struct attribution *attribution, struct shares *times)
{
	const struct tree *model = attribution->model;
	AUTO_FREE struct short_nodes *functions =
		NEW_ARRAY(struct short_nodes, attribution->runs->all.names.functions.count);
	AUTO_FREE bool *is_candidate = NEW_ARRAY(bool, model->nodes.count);
	CLEANUP(shares_deinit) struct shares of_short_nodes = { .interrupt = times->interrupt };
	uint64_t samples = 0, weight = 0;

	vector_each(share, &times->all) {
		samples += is_blocked(share->part) ? 0 : share->samples;
		weight += is_blocked(share->part) ? 0 : share->weight;
	}

	const uint64_t short_time = weight / (samples ?: 1) * SHORT_NODE_SAMPLES;

	for (uint32_t i = 1; i < model->nodes.count; i++) {
		is_candidate[i] = time_on_cpu(model, i) < short_time;
		functions[model->nodes.items[i].function].time +=
			is_candidate[i] ? time_on_cpu(model, i) : 0;
	}
	vector_sort(&times->all, by_owner);
	for (struct share *share = times->all.items; share <= &vector_last(&times->all);) {
		const uint32_t node = share->owner, function = model->nodes.items[node].function;
		/*
		 * Outside any call there is no measured time, and the samples' weight stands for
		 * it.
		 */
		uint64_t left = node ? time_for(model, node, share->part) : UINT64_MAX;

		/* A node's claims must be together, so one that has blocked gets no more later. */
		is_candidate[node] &= !is_blocked(share->part);
		functions[function].sampled_time += is_candidate[node] ? left : 0;
		for (struct share *end = split(times, share, left, 0); share < end; share++) {
			claim(attribution, node, share->part, share->time, &left);
			if (is_candidate[node])
				add_samples(&of_short_nodes,
					    share_of(&of_short_nodes, function, share->part),
					    share->samples, share->weight);
		}
		is_candidate[node] = false;
	}
	claim_short_nodes(attribution, &of_short_nodes, functions, is_candidate);
	/* Times as recorded leave each wait with the call that it was measured in. */
	for (uint32_t i = 1; i < model->nodes.count && attribution->runs->all.clock.compensates;
	     i++)
		if (attribution->first_claims[i])
			claim_preemption(
				attribution, i,
				&attribution->claims.items[attribution->first_claims[i] - 1]);
}

struct attribution *attribution_create(const struct tree *model, const struct runs *runs,
				       const struct sample_request *request)
{
	struct attribution *attribution = NEW(struct attribution);
	CLEANUP(shares_deinit) struct shares times = { 0 };

	*attribution =
		(struct attribution){ model,
				      runs,
				      *request,
				      .first_claims = NEW_ARRAY(uint32_t, model->nodes.count),
				      .next_counts = NEW_ARRAY(uint32_t, model->nodes.count),
				      .nodes = model->nodes.count };
	tree_init(&attribution->stacks);
	if (!shown_clock(&runs->all) && !request->lines)
		attribution->counted_clock = runs->all.counted_clock;
	if (runs->all.counted_clock && runs->all.threads.count) {
		const struct trace_cost *costs[HOOK_STYLES] = { 0 };

		find_costs(runs->all.trace, runs->all.threads.items[0], costs);
		times.interrupt = interrupt_cost(costs);
	}
	for (uint32_t run = 0; run < runs->count; run++)
		read_run(attribution, &times, run);
	vector_sort(&attribution->counts.all, by_owner);
	if (times.all.count)
		make_claims(attribution, &times);
	return attribution;
}

void attribution_destroy(struct attribution *attribution)
{
	if (!attribution)
		return;
	vector_deinit(&attribution->claims);
	tree_deinit(&attribution->stacks);
	shares_deinit(&attribution->counts);
	free(attribution->first_claims);
	free(attribution->next_counts);
	free(attribution);
}

void attribution_rewind(struct attribution *attribution)
{
	vector_each(claim, &attribution->claims) {
		claim->fraction.seen = claim->fraction.taken = 0;
		claim->preempted.seen = claim->preempted.taken = 0;
	}
	for (size_t i = attribution->counts.all.count; i; i--)
		attribution->next_counts[attribution->counts.all.items[i - 1].owner] = (uint32_t)i;
}

/* A tree that is getting its leaves. */
struct target {
	struct tree *tree;
	size_t run;
	uint32_t first_leaf_key;
	bool has_calls, has_waits;
	const struct tree *stacks;
};

static uint32_t leaf_of(const struct target *target, uint32_t node, uint32_t part)
{
	const struct node *frames = target->stacks->nodes.items;
	AUTO_FREE VECTOR(uint32_t) callers = { 0 };

	part &= ~PART_IS_BLOCKED;
	if (part & PART_IS_PATH) {
		const struct node *frame = &frames[part & ~PART_IS_PATH];

		for (part = frame->function; frame->parent; frame = &frames[frame->parent])
			vector_push(&callers, frames[frame->parent].function);
	}
	while (callers.count) {
		node = tree_child(target->tree, node,
				  target->first_leaf_key + callers.items[--callers.count]);
		target->tree->nodes.items[node].kinds |= CALLS_SAMPLED;
	}
	return tree_child(target->tree, node, target->first_leaf_key + part);
}

static void add_time(const struct target *target, uint32_t node, enum metric state, uint64_t time)
{
	metrics_add(&target->tree->metrics, METRIC_TIME, FIGURE_SELF, node, time);
	metrics_add(&target->tree->metrics, state, FIGURE_SELF, node, target->has_waits ? time : 0);
}

static void move_time(const struct target *target, uint32_t node, uint32_t part, enum metric state,
		      uint64_t time)
{
	if (part == COUNTING)
		add_time(target, node, state, -time);
	if (!time || part == COUNTING)
		return;

	const uint32_t leaf = leaf_of(target, node, part);

	target->tree->nodes.items[leaf].kinds |= CALLS_SAMPLED;
	metrics_add(&target->tree->metrics, METRIC_SAMPLED_TIME, FIGURE_SELF, leaf, time);
	add_time(target, leaf, state, time);
	add_time(target, node, state, node ? -time : 0);
}

static void add_leaf_time(const struct target *target, uint32_t node, uint32_t part, uint64_t time)
{
	move_time(target, node, part, is_blocked(part) ? METRIC_BLOCKED : METRIC_ON_CPU, time);
}

static void apply_claims(struct attribution *attribution, const struct target *target,
			 uint32_t node, uint32_t owner)
{
	const uint64_t runs = attribution->runs->count;

	for (size_t i = attribution->first_claims[owner];
	     i && i <= attribution->claims.count && attribution->claims.items[i - 1].owner == owner;
	     i++) {
		struct claim *claim = &attribution->claims.items[i - 1];
		struct fraction *fraction = &claim->fraction;

		if (node) {
			add_leaf_time(
				target, node, claim->part,
				fraction_take(fraction, time_for(target->tree, node, claim->part)));
			move_time(target, node, claim->part, METRIC_PREEMPTED,
				  fraction_take(&claim->preempted,
						time_preempted(target->tree, node)));
		} else if (!attribution->runs->are_threads && fraction->seen <= target->run) {
			/* Each run gets the mean, once: most runs lack any one sampled function. */
			fraction->seen = target->run + 1;
			add_leaf_time(target, 0, claim->part,
				      fraction->numerator / (target->run == ALL_RUNS ? 1 : runs));
		}
	}
}

static uint32_t node_for_counts(const struct attribution *attribution, const struct target *target,
				uint32_t node, const struct share *count)
{
	struct tree *tree = target->tree;

	if ((count->part & ~PART_IS_BLOCKED) ==
	    attribution->model->nodes.items[count->owner].function)
		return node;
	/* The loader's faults alone would give the root dozens of leaves that have no time. */
	if (!node && target->has_calls && !attribution->request.with_counts &&
	    count->part < PART_IS_PATH) {
		const uint32_t leaf =
			tree_find_child(tree, 0, target->first_leaf_key + count->part);

		return tree->nodes.items[leaf].kinds & CALLS_SAMPLED ? leaf : 0;
	}

	const uint32_t leaf = leaf_of(target, node, count->part);

	tree->nodes.items[leaf].kinds = tree->nodes.items[leaf].kinds ?: CALLS_SAMPLED;
	return leaf;
}

static void apply_counts(struct attribution *attribution, const struct target *target,
			 uint32_t node, uint32_t owner)
{
	struct metrics *metrics = &target->tree->metrics;

	for (uint32_t *next = &attribution->next_counts[owner];
	     *next && *next <= attribution->counts.all.count; ++*next) {
		const struct share *count = &attribution->counts.all.items[*next - 1];

		if (count->owner != owner || count->run > target->run)
			break;
		if (attribution->runs->are_threads)
			add_leaf_time(target, node, count->part, count->time);
		if (!count->samples && !count->faults)
			continue;

		const uint32_t row = node_for_counts(attribution, target, node, count);

		metrics_add(metrics, METRIC_FAULTS, FIGURE_SELF, row, count->faults);
		metrics_add(metrics, METRIC_SAMPLES, FIGURE_SELF, row, count->samples);
		metrics_add(metrics, METRIC_SAMPLE_WEIGHT, FIGURE_SELF, row, count->weight);
	}
}

void attribution_apply(struct attribution *attribution, struct tree *tree, size_t run,
		       bool is_by_site)
{
	const struct selection *selection = &attribution->runs->all;
	const struct target target = { tree,
				       run,
				       is_by_site ? (uint32_t)selection->trace->sites.count : 0,
				       .has_calls = attribution->nodes > 1,
				       .has_waits = selection->has_waits,
				       &attribution->stacks };
	AUTO_FREE uint32_t *owners =
		tree_match(attribution->model, tree, is_by_site ? selection->names.by_site : NULL);
	const uint32_t nodes = (uint32_t)tree->nodes.count;

	/* Children come first: a leaf may be a called child too, and must not split that time. */
	for (uint32_t node = nodes; node--;)
		if (owners[node] < attribution->nodes)
			apply_claims(attribution, &target, node, owners[node]);
	for (uint32_t node = 0; node < nodes; node++)
		if (owners[node] < attribution->nodes)
			apply_counts(attribution, &target, node, owners[node]);
}
