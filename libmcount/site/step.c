#include "site/step.h"

#include "session/clock.h"
#include "session/counts.h"
#include "session/session.h"
#include "session/thread.h"
#include "site/unhook.h"
#include "system/table.h"

/* The sites that have one key. Entry 0 is unused, so that 0 ends a list. */
struct group {
	uint64_t key;
	uint32_t next; /* in the bucket */
	uint32_t sites; /* the index of the first */
	uint16_t count; /* stored before the kind */
	uint8_t kind; /* enum ftr_step_kind */
	bool keeps_hook; /* it was to be turned off, and could not be */
};

struct member {
	uint32_t tag;
	uint32_t next; /* site of the group */
	uint32_t group;
};

_Static_assert(sizeof(struct group) == STEP_GROUP_SIZE, "layout.h");
_Static_assert(sizeof(struct member) == STEP_MEMBER_SIZE, "layout.h");

_Static_assert(TAG_COUNT_OFFSET == (FTR_MAX_COUNTS - 1) * COUNT_SIZE, "layout.h");

#pragma GCC visibility push(hidden)
extern struct group step_groups[];
extern struct member step_members[]; /* by site */
extern uint32_t step_buckets[];
#pragma GCC visibility pop

static PER_SESSION uint32_t last_group, last_applied;
static bool groups_are_open[STEP_GROUPS / TABLE_BATCH], members_are_open[LOCAL_SITES / TABLE_BATCH];
static bool buckets_are_open;

void step_reset(void)
{
	for (size_t i = 0; last_group && i < STEP_BUCKETS_SIZE / sizeof(*step_buckets); i++)
		if (step_buckets[i])
			step_buckets[i] = 0;
}

static struct group *find_group(uint32_t index, uint64_t key)
{
	while (index && step_groups[index].key != key)
		index = step_groups[index].next;
	return index ? &step_groups[index] : NULL;
}

static struct group *new_group(void)
{
	const uint32_t index = table_take_index(&last_group, STEP_GROUPS);

	return index && table_open_item(step_groups, sizeof(struct group), index, groups_are_open) ?
		       &step_groups[index] :
		       NULL;
}

/* Finds or adds the key's one group. Returns NULL if there is no room. */
static struct group *group_of(uint64_t key)
{
	uint32_t *bucket = &step_buckets[key * 0x9e3779b97f4a7c15 >> (64 - STEP_BUCKET_BITS)];
	struct group *added = NULL, *found;

	if (!table_open_once(step_buckets, STEP_BUCKETS_SIZE, &buckets_are_open))
		return NULL;

	uint32_t first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);

	do {
		found = find_group(first, key);
		if (found || !(added = added ?: new_group()))
			return found;
		*added = (struct group){ key, .next = first };
	} while (!__atomic_compare_exchange_n(bucket, &first, (uint32_t)(added - step_groups),
					      false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
	return added;
}

static void move_site(uint32_t index, const struct group *group)
{
	const enum ftr_step_kind kind = __atomic_load_n(&group->kind, __ATOMIC_SEQ_CST);

	if (kind)
		__atomic_store_n(&local_sites[index].tag,
				 kind == FTR_STEP_UNTIMED ? step_members[index].tag | TAG_UNTIMED :
							    group->count * COUNT_SIZE | TAG_COUNTED,
				 __ATOMIC_RELEASE);
}

/*
 * This stores the kind and then reads the list; step_follow joins the list and then reads the kind.
 */
static void apply(struct ftr_step step)
{
	struct group *group = group_of(step.key);

	if (!group || (step.kind == FTR_STEP_UNTIMED) != (shared->stepping == FTR_STEPS_UNTIME))
		return;
	group->count = step.count % FTR_MAX_COUNTS;
	/* Another thread may have applied a later step already. */
	for (uint8_t kind = 0;
	     kind < step.kind &&
	     !__atomic_compare_exchange_n(&group->kind, &kind, (uint8_t)step.kind, false,
					  __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);)
		continue;
	/* The exit hooks go first, so that each counted entry finds its exit counted. */
	for (uint32_t is_exit = 2; is_exit--;)
		for (uint32_t site = __atomic_load_n(&group->sites, __ATOMIC_SEQ_CST); site;
		     site = step_members[site].next)
			if (step_members[site].tag % 2 == is_exit)
				move_site(site, group);
}

void step_catch_up(void)
{
	const uint32_t last = __atomic_load_n(&shared->last_step, __ATOMIC_ACQUIRE);
	uint32_t done = __atomic_load_n(&last_applied, __ATOMIC_RELAXED);

	/* A step counts as done only afterwards, since a signal handler may jump out of this. */
	while (done < last && done < FTR_LENGTH(steps)) {
		apply(FTR_ENTRY(shared, steps, done));
		if (__atomic_compare_exchange_n(&last_applied, &done, done + 1, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			done++;
	}
}

void step_follow(struct site *site, const struct ftr_site *description)
{
	const uint32_t index = (uint32_t)(site - local_sites);
	const uint64_t key = ftr_step_key(shared->stepping, description);

	/* A counted call needs neither its values nor its exit, but a trigger must fire. */
	if (!key || site->tag == TAG_IGNORED ||
	    (site->tag & TAG_HAS_ACTION && (site_action(site)->flags & ~FTR_ACTION_IGNORE_MCOUNT ||
					    shared->stepping != FTR_STEPS_COUNT)))
		return;

	struct group *group = group_of(key);

	if (!group ||
	    !table_open_item(step_members, sizeof(struct member), index, members_are_open))
		return;
	step_members[index] =
		(struct member){ site->tag, .group = (uint32_t)(group - step_groups) };
	table_link(&group->sites, &step_members[index].next, index);
	move_site(index, group);
}

uint32_t step_first_tag(const struct site *site)
{
	return step_members[site - local_sites].tag;
}

/* The group of a site that is counted; or NULL. */
static struct group *counted_group(const struct site *site)
{
	const uint32_t tag = site ? __atomic_load_n(&site->tag, __ATOMIC_ACQUIRE) : 0;

	return tag != TAG_IGNORED && (tag & TAG_COUNTED) == TAG_COUNTED ?
		       &step_groups[step_members[site - local_sites].group] :
		       NULL;
}

static void turn_off(struct group *group, const struct site_key *key, uint32_t tag)
{
	const uint64_t start = clock_now();
	/* The slot comes first, so that no hook is taken out unless the recorder hears of it. */
	struct ftr_event *event = thread_reserve(1);

	if (!event)
		return;
	group->keeps_hook = !unhook(key->kind, key->hook);
	thread_fill(event, group->keeps_hook ? FTR_TAG_FILLER : FTR_TAG_UNHOOKED, tag);
	thread_record_overhead(start);
}

bool step_count_entry(const struct site *site, const struct site_key *key)
{
	struct group *group = counted_group(site);
	struct ftr_count *count = group ? counts_find(group->count) : NULL;
	const uint32_t tag = count ? step_first_tag(site) & ~TAG_HAS_ACTION : 0;

	if (!count || !counts_add(count, tag))
		return false;

	uint64_t *cell = key->kind == FTR_SITE_PATCH ? arch_count_cell(key->hook) : NULL;

	if (cell)
		__atomic_store_n(cell, (uint64_t)group->count * COUNT_SIZE, __ATOMIC_RELAXED);
	if (key->kind == FTR_SITE_ENTER)
		count->open++;
	else if (group->kind == FTR_STEP_OFF && !group->keeps_hook)
		turn_off(group, key, tag);
	return true;
}

bool step_count_exit(const struct site *site)
{
	const struct group *group = counted_group(site);
	struct ftr_count *count = group ? counts_find(group->count) : NULL;

	if (!count || !count->open)
		return false;
	count->open--;
	return true;
}
