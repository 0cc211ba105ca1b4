#include "analysis/profile/attribution.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

/* By chance alone, n samples seldom miss the time by more than this many times sqrt(n) of them. */
#define PLAUSIBLE_DEVIATIONS 3
/* Leaves room to add up the weights of an absurd trace. */
#define MAX_WEIGHT (1ULL << 62)

struct owner {
	uint64_t samples, weight;
	uint64_t weight_given, time_given;
};

void shares_add(struct shares *shares, uint32_t owner, uint32_t part, uint64_t weight)
{
	uint64_t key = map_key(owner, part);
	uint32_t number = map_get(&shares->by_owner_and_part, key);

	if (!number) {
		vector_push(&shares->all, (struct share){ .owner = owner, .part = part });
		number = (uint32_t)shares->all.count;
		map_put(&shares->by_owner_and_part, key, number);
		shares->owners = MAX(shares->owners, (size_t)owner + 1);
	}
	weight = MIN(weight, MAX_WEIGHT - shares->weight);
	shares->weight += weight;
	shares->all.items[number - 1].samples++;
	shares->all.items[number - 1].weight += weight;
}

void shares_deinit(struct shares *shares)
{
	vector_deinit(&shares->all);
	map_deinit(&shares->by_owner_and_part);
}

static bool accounts_for(const struct owner *owner, double time)
{
	return time <=
	       (double)owner->weight * (1 + PLAUSIBLE_DEVIATIONS / sqrt((double)owner->samples));
}

void shares_split(struct shares *shares, const uint64_t *self_by_owner, size_t runs)
{
	AUTO_FREE struct owner *owners = NEW_ARRAY(struct owner, shares->owners);

	vector_each(share, &shares->all) {
		owners[share->owner].samples += share->samples;
		owners[share->owner].weight += share->weight;
	}
	vector_each(share, &shares->all) {
		struct owner *owner = &owners[share->owner];
		uint64_t time = share->owner ? self_by_owner[share->owner] : 0;

		if (!share->owner || !accounts_for(owner, (double)time * (double)runs))
			time = owner->weight / runs;
		/* Running sums are rounded, so that no nanosecond is lost. */
		owner->weight_given += share->weight;
		share->time = (uint64_t)((unsigned __int128)time * owner->weight_given /
					 (owner->weight ?: 1)) -
			      owner->time_given;
		owner->time_given += share->time;
	}
}

uint32_t time_counter(const struct trace *trace)
{
	for (uint32_t i = 1; i < trace->counters.count; i++)
		if (trace->counters.items[i].flags & COUNTER_IS_TIME)
			return i;
	return 0;
}

uint32_t choose_counter(const struct trace *trace, const char *name)
{
	AUTO_FREE byte_buffer names = { 0 };

	if (!trace_is_sampled(trace))
		return fail("%s has no samples: record with --sample", trace->path);
	if (!name)
		return time_counter(trace) ?: 1;
	for (uint32_t i = 1; i < trace->counters.count; i++) {
		const char *known = trace->counters.items[i].name;

		if (!strcmp(known, name))
			return i;
		put_bytes(&names, ", ", i > 1 ? 2 : 0);
		put_bytes(&names, known, strlen(known));
	}
	vector_push(&names, '\0');
	return fail("%s has no samples of '%s', only of %s", trace->path, name,
		    (char *)names.items);
}

uint32_t sample_function(const struct selection *selection, const struct sample *sample,
			 uint32_t site)
{
	const struct names *names = &selection->names;
	uint32_t function = names->by_address[sample->sampled_address];
	bool stays =
		names->functions.items[function].has_hooks ||
		selection_address_actions(selection, sample->sampled_address) & ACTIONS_CONCEAL;

	return site && stays ? names->by_site[site] : function;
}
