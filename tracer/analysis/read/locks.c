#include "analysis/read/locks.h"

#include <fnmatch.h>
#include <sys/param.h>

#include "analysis/read/timeline.h"
#include "base/order.h"
#include "base/text.h"

/* More threads than this may hold a rwlock, or wait for a lock, but they are not followed. */
#define MAX_PARTIES 256

enum lock_role {
	ROLE_NONE,
	ROLE_LOCK,
	ROLE_READ_LOCK,
	ROLE_UNLOCK,
	ROLE_AWAIT, /* a condition, and the mutex is free meanwhile */
};

struct lock_site {
	enum lock_role role;
	int position; /* of the lock's address among its values */
	bool may_fail; /* so that without a result, it is unknown whether it took the lock */
	bool is_wrapper;
};

struct party {
	uint64_t since;
	uint32_t thread;
	uint32_t site; /* of a waiter's call, or of a holder's caller */
	bool only_reads;
	uint64_t longest; /* for a waiter: how long the holder below has kept it waiting */
	uint32_t holder, holders_site;
};

struct lock {
	const char *name;
	VECTOR(struct party) holders, waiters;
};

struct open_call {
	uint32_t site;
	uint32_t lock; /* its place among the locks, plus one; or 0 */
};

typedef VECTOR(struct open_call) call_stack;

struct sweep {
	const struct selection *selection;
	struct lock_waits *waits;
	struct lock_site *sites;
	KEYED_VECTOR(struct lock) locks; /* by process and address */
	call_stack *stacks; /* by thread */
};

static struct lock_site judge_site(const char *name, char *const *values)
{
	static const struct {
		const char *pattern;
		enum lock_role role;
	} roles[] = { { "*(_)pthread_@(mutex|rwlock)_unlock", ROLE_UNLOCK },
		      { "*(_)pthread_rwlock_?(try|timed|clock)rdlock", ROLE_READ_LOCK },
		      { "*(_)pthread_@(mutex|rwlock)_?(try|timed|clock)?(wr)lock", ROLE_LOCK },
		      { "*(_)pthread_cond_?(timed|clock)wait", ROLE_AWAIT } };

	for (size_t i = 0; values && strstr(name, "pthread_") && i < COUNT_OF(roles); i++) {
		const int position =
			value_position(values, roles[i].role == ROLE_AWAIT ? "arg2" : "arg1");

		if (position >= 0 && !fnmatch(roles[i].pattern, name, FNM_EXTMATCH))
			return (struct lock_site){ roles[i].role, position,
						   .may_fail = roles[i].role != ROLE_AWAIT &&
							       !fnmatch("*_@(try|timed|clock)*",
									name, FNM_EXTMATCH) };
	}
	return (struct lock_site){ 0 };
}

static bool is_wrapper(const char *name)
{
	return text_starts_with(name, "std::") || text_starts_with(name, "__gthread_");
}

static void blame(struct party *waiter, const struct party *holder, uint64_t now)
{
	const uint64_t overlap = now - MAX(waiter->since, holder->since);

	if (waiter->thread == holder->thread || (waiter->only_reads && holder->only_reads) ||
	    overlap <= waiter->longest)
		return;
	waiter->longest = overlap;
	waiter->holder = holder->thread;
	waiter->holders_site = holder->site;
}

static void release(struct lock *lock, uint32_t thread, uint64_t now)
{
	for (size_t i = lock->holders.count; i--;) {
		struct party *holder = &lock->holders.items[i];

		if (holder->thread != thread)
			continue;
		vector_each(waiter, &lock->waiters)
			blame(waiter, holder, now);
		memmove(holder, holder + 1, (--lock->holders.count - i) * sizeof(*holder));
		return;
	}
}

static uint32_t find_lock(struct sweep *sweep, uint32_t thread, const struct recorded_value *value)
{
	const uint64_t process = sweep->selection->trace->threads.items[thread].process;
	struct lock *lock = keyed_get(&sweep->locks,
				      map_key_of(&value->integer, sizeof(value->integer), process));

	if (!lock->name)
		lock->name = vector_push(
			&sweep->waits->names,
			must(strndup((const char *)value->text.at, cursor_left(&value->text))));
	return (uint32_t)(lock - sweep->locks.items) + 1;
}

static void enter(struct sweep *sweep, uint32_t thread, struct event event, struct cursor items)
{
	const struct lock_site *site = &sweep->sites[event.site];
	const struct recorded_value address =
		site->role ? value_at(items, site->position) : (struct recorded_value){ 0 };
	const uint32_t number = address.is_number ? find_lock(sweep, thread, &address) : 0;

	vector_push(&sweep->stacks[thread], (struct open_call){ event.site, number });
	if (!number)
		return;

	struct lock *lock = &sweep->locks.items[number - 1];

	if (site->role >= ROLE_UNLOCK)
		release(lock, thread, event.time);
	else if (lock->waiters.count < MAX_PARTIES)
		vector_push(&lock->waiters,
			    (struct party){ event.time, thread, event.site,
					    .only_reads = site->role == ROLE_READ_LOCK });
}

/* A wait that timed out, or that never ended, is due to those who still hold the lock. */
static void end_wait(struct sweep *sweep, struct lock *lock, uint32_t thread, uint64_t now,
		     bool has_lock)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a call's lock has been added */
	vector_each(waiter, &lock->waiters) {
		if (waiter->thread != thread)
			continue;
		for (size_t i = 0; !has_lock && i < lock->holders.count; i++)
			blame(waiter, &lock->holders.items[i], now);
		if (waiter->holder)
			vector_push(&sweep->waits->all,
				    (struct lock_wait){ waiter->since, now, thread, waiter->site,
							waiter->holder, waiter->holders_site,
							lock->name });
		*waiter = lock->waiters.items[--lock->waiters.count];
		return;
	}
}

static void leave(struct sweep *sweep, uint32_t thread, struct event event, struct cursor items)
{
	call_stack *stack = &sweep->stacks[thread];
	const struct open_call call = stack->items[--stack->count];
	const struct lock_site *site = &sweep->sites[call.site];

	if (!call.lock || site->role == ROLE_UNLOCK)
		return;

	struct lock *lock = &sweep->locks.items[call.lock - 1];
	const struct recorded_value result = value_at(items, 0);
	const bool has_lock = !(event.flags & EVENT_UNFINISHED) &&
			      (site->role == ROLE_AWAIT ||
			       (result.is_number ? !result.integer : !site->may_fail));
	size_t depth = stack->count;

	/* The wrappers of std::mutex say nothing of who wanted the lock. */
	while (depth > 1 && sweep->sites[stack->items[depth - 1].site].is_wrapper)
		depth--;

	const uint32_t caller = depth ? stack->items[depth - 1].site : 0;

	end_wait(sweep, lock, thread, event.time, has_lock);
	/* An earlier holder may have let go by a call that was not recorded. */
	if (has_lock && lock->holders.count && lock->holders.items->thread != thread &&
	    !(site->role == ROLE_READ_LOCK && lock->holders.items->only_reads))
		lock->holders.count = 0;
	if (has_lock && lock->holders.count < MAX_PARTIES)
		vector_push(&lock->holders,
			    (struct party){ event.time, thread, caller,
					    .only_reads = site->role == ROLE_READ_LOCK });
}

static void sweep_trace(struct sweep *sweep)
{
	const struct trace *trace = sweep->selection->trace;
	AUTO_FREE VECTOR(uint32_t) threads = { 0 };
	struct selection all = *sweep->selection;
	CLEANUP(timeline_deinit) struct timeline timeline;

	for (uint32_t thread = 1; thread < trace->threads.count; thread++)
		if (trace->events.items[thread].blocks.count)
			vector_push(&threads, thread);
	all.threads.items = threads.items;
	all.threads.count = threads.count;
	all.setup = NULL;
	all.depth = DEPTH_UNLIMITED;
	timeline_init(&timeline, &all, READ_ANNOTATIONS);
	for (struct lane *lane; (lane = timeline_next(&timeline));) {
		const struct event event = lane_take(lane);
		const struct cursor items = event.flags & EVENT_ANNOTATED ?
						    lane_take_annotations(lane) :
						    (struct cursor){ 0 };

		if (!(event.flags & EVENT_PAUSE))
			(event.site ? enter : leave)(sweep, lane->thread, event, items);
	}
}

static int by_thread(const void *left, const void *right)
{
	const struct lock_wait *a = left, *b = right;

	return COMPARE(a->thread, b->thread) ?: COMPARE(a->start, b->start);
}

void lock_waits_init(struct lock_waits *waits, const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	AUTO_FREE struct lock_site *sites = NEW_ARRAY(struct lock_site, trace->sites.count);
	AUTO_FREE call_stack *stacks = NEW_ARRAY(call_stack, trace->threads.count);
	struct sweep sweep = { selection, waits, sites, .stacks = stacks };
	bool has_locks = false;

	*waits = (struct lock_waits){ 0 };
	for (size_t site = 1; site < trace->sites.count; site++) {
		const uint64_t function = trace->sites.items[site].function;

		sites[site] = judge_site(trace->functions.items[function].name,
					 trace->values_by_function[function]);
		sites[site].is_wrapper = is_wrapper(
			selection->names.functions.items[selection->names.by_site[site]].name);
		has_locks |= sites[site].role == ROLE_UNLOCK;
	}
	if (!has_locks || trace->threads.count <= 2 || selection_is_retimed(selection))
		return;
	sweep_trace(&sweep);
	vector_sort(&waits->all, by_thread);
	vector_each(wait, &waits->all)
		wait->function = selection->names.by_site[wait->function];
	vector_each(lock, &sweep.locks) {
		vector_deinit(&lock->holders);
		vector_deinit(&lock->waiters);
	}
	keyed_deinit(&sweep.locks);
	for (size_t thread = 0; thread < trace->threads.count; thread++)
		vector_deinit(&stacks[thread]);
}

void lock_waits_deinit(struct lock_waits *waits)
{
	vector_each(name, &waits->names)
		free(*name);
	vector_deinit(&waits->names);
	vector_deinit(&waits->all);
}

static size_t first_from(const struct lock_waits *waits, uint32_t thread, uint64_t time)
{
	return vector_count_leading(wait, &waits->all,
				    wait->thread < thread ||
					    (wait->thread == thread && wait->start < time));
}

const struct lock_wait *lock_waits_at(const struct lock_waits *waits, uint32_t thread,
				      uint64_t time)
{
	const size_t first = first_from(waits, thread, time);
	const struct lock_wait *wait = first < waits->all.count ? &waits->all.items[first] : NULL;

	return wait && wait->thread == thread && wait->start == time ? wait : NULL;
}

const struct lock_wait *lock_waits_longest(const struct lock_waits *waits, uint32_t thread,
					   uint64_t start, uint64_t end)
{
	const struct lock_wait *longest = NULL;

	for (size_t i = first_from(waits, thread, start); i < waits->all.count; i++) {
		const struct lock_wait *wait = &waits->all.items[i];

		if (wait->thread != thread || wait->end > end)
			break;
		if (!longest || wait->end - wait->start > longest->end - longest->start)
			longest = wait;
	}
	return longest;
}
