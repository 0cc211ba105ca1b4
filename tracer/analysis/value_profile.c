#include "analysis/value_profile.h"

#include <sys/param.h>
#include <xxhash.h>

#include "analysis/annotations.h"
#include "base/error.h"
#include "base/map.h"

/* It takes deep recursion with thousands of rows at each level to get here. */
#define MOST_SHARES (1 << 22)

/*
 * A call's row is known only once its result is, so nesting cannot be counted on the way in.
 * Instead a call within another of its routine leaves a share, which that one deducts if it has the
 * same row.
 */
struct share {
	uint64_t call; /* the number of the first that it covers */
	uint64_t time;
};

/* A row to be. One with arguments alone may only ever lead to those that add a result. */
struct candidate {
	struct value_row row;
	bool is_used;
	VECTOR(struct share) shares;
};

struct routine_state {
	uint32_t plain, rest; /* candidates, or 0 */
	uint32_t argument_lists, rows;
	uint32_t nesting;
};

struct open_call {
	uint64_t number, start, in_callees;
	uint32_t candidate;
	uint32_t flags;
};

struct counting {
	VECTOR(struct candidate) candidates; /* 0 is blank */
	struct map by_hash;
	struct routine_state *routines;
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
	byte_buffer values; /* those being looked up */
	uint64_t entries, calls;
	size_t bytes, shares;
};

static uint32_t add_candidate(struct counting *counting, uint32_t routine, bool is_rest)
{
	vector_push(&counting->candidates,
		    (struct candidate){ .row = { .routine = routine, .is_rest = is_rest } });
	return (uint32_t)counting->candidates.count - 1;
}

static uint32_t plain_of(struct counting *counting, uint32_t routine)
{
	struct routine_state *state = &counting->routines[routine];

	return state->plain = state->plain ?: add_candidate(counting, routine, false);
}

static uint32_t rest_of(struct counting *counting, uint32_t routine)
{
	struct routine_state *state = &counting->routines[routine];

	return state->rest = state->rest ?: add_candidate(counting, routine, true);
}

/* The candidate with counting->values, which are not empty. */
static uint32_t look_up(struct counting *counting, uint32_t routine, bool may_add)
{
	const byte_buffer *values = &counting->values;
	uint64_t key = XXH3_64bits_withSeed(values->items, values->count, routine);
	size_t cost = sizeof(struct candidate) + values->count;
	uint32_t found;

	for (; (found = map_get(&counting->by_hash, key)); key++) {
		const struct value_row *row = &counting->candidates.items[found].row;

		if (row->routine == routine && row->values.count == values->count &&
		    !memcmp(row->values.items, values->items, values->count))
			return found;
	}
	if (!may_add || counting->bytes + cost > MOST_VALUE_BYTES)
		return rest_of(counting, routine);
	counting->bytes += cost;
	found = add_candidate(counting, routine, false);
	put_bytes(&counting->candidates.items[found].row.values, values->items, values->count);
	map_put(&counting->by_hash, key, found);
	return found;
}

static uint32_t with_arguments(struct counting *counting, uint32_t routine, struct cursor items)
{
	struct routine_state *state = &counting->routines[routine];
	size_t known = counting->by_hash.count;

	counting->values.count = 0;
	for (struct annotation item; annotation_find(&items, ANNOTATION_ARGUMENT, &item);)
		annotation_put(&counting->values, item.kind, item.bytes.at,
			       cursor_left(&item.bytes));
	if (!counting->values.count)
		return plain_of(counting, routine);

	uint32_t found = look_up(counting, routine, state->argument_lists < MOST_VALUE_ROWS);

	state->argument_lists += counting->by_hash.count != known;
	return found;
}

static uint32_t with_result(struct counting *counting, uint32_t candidate, struct cursor items)
{
	const struct value_row *row = &counting->candidates.items[candidate].row;
	struct annotation item;

	if (row->is_rest || !annotation_find(&items, ANNOTATION_RESULT, &item))
		return candidate;
	counting->values.count = 0;
	put_bytes(&counting->values, row->values.items, row->values.count);
	annotation_put(&counting->values, item.kind, item.bytes.at, cursor_left(&item.bytes));
	return look_up(counting, row->routine,
		       counting->routines[row->routine].rows < MOST_VALUE_ROWS);
}

/* The candidate itself, if its routine has room for it. */
static struct candidate *use(struct counting *counting, uint32_t number)
{
	struct candidate *candidate = &counting->candidates.items[number];
	struct routine_state *state = &counting->routines[candidate->row.routine];

	if (!candidate->is_used && candidate->row.values.count) {
		if (state->rows < MOST_VALUE_ROWS)
			state->rows++;
		else
			number = rest_of(counting, candidate->row.routine);
	}
	counting->candidates.items[number].is_used = true;
	return &counting->candidates.items[number];
}

/* How many of the open calls began before that one. */
static size_t depth_of(const struct counting *counting, uint64_t call)
{
	size_t low = 0, high = counting->stack.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (counting->stack.items[middle].number < call)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Shares within the same open calls are joined, so that a row has at most one for each. */
static void leave_share(struct counting *counting, struct candidate *candidate, struct share share)
{
	struct share *shares = candidate->shares.items;
	size_t *count = &candidate->shares.count;

	for (; *count > 1 && depth_of(counting, shares[*count - 2].call) ==
				     depth_of(counting, shares[*count - 1].call);
	     --*count, counting->shares--)
		shares[*count - 2].time += shares[*count - 1].time;
	if (*count && counting->shares >= MOST_SHARES) {
		shares[*count - 1].time += share.time;
		return;
	}
	vector_push(&candidate->shares, share);
	counting->shares++;
}

static uint64_t take_shares(struct counting *counting, struct candidate *candidate, uint64_t call)
{
	uint64_t time = 0;

	for (; candidate->shares.count && vector_last(&candidate->shares).call > call;
	     counting->shares--)
		time += candidate->shares.items[--candidate->shares.count].time;
	return time;
}

static void spread_add(struct spread *spread, uint64_t time, bool is_first)
{
	spread->sum += time;
	spread->min = is_first ? time : MIN(spread->min, time);
	spread->max = MAX(spread->max, time);
}

static void count_entry(struct counting *counting, const struct event *event, struct cursor items)
{
	vector_push(&counting->stack,
		    (struct open_call){ .number = ++counting->entries,
					.start = event->time,
					.candidate = with_arguments(counting, event->site, items),
					.flags = event->flags });
	counting->routines[event->site].nesting++;
}

static void count_exit(struct counting *counting, const struct event *event, struct cursor items)
{
	struct open_call call = counting->stack.items[--counting->stack.count];
	struct candidate *candidate = use(counting, with_result(counting, call.candidate, items));
	struct tally *tally = &candidate->row.tally;
	uint64_t total = event->time - call.start, self = total - call.in_callees;

	vector_last(&counting->stack).in_callees += total;
	tally->total += total - take_shares(counting, candidate, call.number);
	if (--counting->routines[candidate->row.routine].nesting)
		leave_share(counting, candidate, (struct share){ call.number, total });
	tally->self += self;
	if (call.flags & EVENT_RESUMED)
		return;
	spread_add(&tally->total_spread, total, !tally->calls);
	spread_add(&tally->self_spread, self, !tally->calls);
	tally->calls++;
	counting->calls++;
}

static void count_thread(struct counting *counting, const struct selection *selection,
			 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	selection_reader_init(&reader, selection, thread);
	for (size_t count; (count = selection_read(&reader, events));) {
		struct cursor annotations =
			cursor_over(reader.annotations.items, reader.annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			if (event->flags & EVENT_PAUSE)
				continue;

			struct cursor items = event->flags & EVENT_ANNOTATED ?
						      take_counted(&annotations) :
						      cursor_over(NULL, 0);

			if (event->site)
				count_entry(counting, event, items);
			else
				count_exit(counting, event, items);
		}
	}
	selection_reader_deinit(&reader);
}

void value_rows_init(value_rows *rows, struct profile *profile, const struct selection *selection)
{
	struct selection annotated = *selection;
	struct counting counting = {
		.routines = NEW_ARRAY(struct routine_state, selection->names.routines.count),
	};

	annotated.with_annotations = true;
	vector_cover(&counting.candidates, 1);
	vector_cover(&counting.stack, 1);
	vector_each(thread, &selection->threads)
		count_thread(&counting, &annotated, *thread);
	*profile = (struct profile){ .calls = counting.calls,
				     .time = counting.stack.items[0].in_callees };
	*rows = (value_rows){ 0 };
	vector_each(candidate, &counting.candidates) {
		if (candidate->row.tally.calls || candidate->row.tally.total)
			vector_push(rows, candidate->row);
		else
			vector_deinit(&candidate->row.values);
		vector_deinit(&candidate->shares);
	}
	vector_deinit(&counting.candidates);
	map_deinit(&counting.by_hash);
	free(counting.routines);
	vector_deinit(&counting.stack);
	vector_deinit(&counting.values);
}

void value_rows_deinit(value_rows *rows)
{
	vector_each(row, rows)
		vector_deinit(&row->values);
	vector_deinit(rows);
}
