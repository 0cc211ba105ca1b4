#include "analysis/profile/value_profile.h"

#include <sys/param.h>
#include <xxhash.h>

#include "analysis/read/annotations.h"
#include "base/error.h"
#include "base/map.h"
#include "base/order.h"

/* It takes deep recursion with thousands of rows at each level to get here. */
#define MAX_SHARES (1 << 22)

/*
 * A call's row is known only once its result is, so nesting cannot be counted on the way in.
 * Instead a call within another of its function leaves a share, which that one deducts if it has
 * the same row.
 */
struct share {
	uint64_t call; /* the number of the first that it covers */
	uint64_t time;
};

/* A row to be. One with arguments alone may only ever lead to those that add a result. */
struct candidate {
	struct value_row row;
	struct tally tally; /* of this reading */
	bool is_used;
	VECTOR(struct share) shares;
};

struct function_state {
	uint32_t plain, rest; /* candidates, or 0 */
	uint32_t argument_lists, rows;
	uint32_t nesting;
};

struct open_call {
	uint64_t number, start, in_callees;
	uint32_t candidate;
	uint32_t flags;
};

struct value_table {
	VECTOR(struct candidate) candidates; /* 0 is blank */
	struct map by_hash;
	struct function_state *functions;
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
	byte_buffer values; /* those being looked up */
	duration_table *durations;
	uint64_t entries, calls;
	size_t bytes, shares;
};

static uint32_t add_candidate(struct value_table *table, uint32_t function, bool is_rest)
{
	vector_push(&table->candidates,
		    (struct candidate){ .row = { .function = function, .is_rest = is_rest } });
	return (uint32_t)table->candidates.count - 1;
}

static uint32_t plain_of(struct value_table *table, uint32_t function)
{
	struct function_state *state = &table->functions[function];

	return state->plain = state->plain ?: add_candidate(table, function, false);
}

static uint32_t rest_of(struct value_table *table, uint32_t function)
{
	struct function_state *state = &table->functions[function];

	return state->rest = state->rest ?: add_candidate(table, function, true);
}

/* The candidate with table->values, which are not empty. */
static uint32_t look_up(struct value_table *table, uint32_t function, bool may_add)
{
	const byte_buffer *values = &table->values;
	uint64_t key = XXH3_64bits_withSeed(values->items, values->count, function);
	size_t cost = sizeof(struct candidate) + values->count;
	uint32_t found;

	for (; (found = map_get(&table->by_hash, key)); key++) {
		const struct value_row *row = &table->candidates.items[found].row;

		if (row->function == function && row->values.count == values->count &&
		    !memcmp(row->values.items, values->items, values->count))
			return found;
	}
	if (!may_add || table->bytes + cost > MAX_VALUE_BYTES)
		return rest_of(table, function);
	table->bytes += cost;
	found = add_candidate(table, function, false);
	put_bytes(&table->candidates.items[found].row.values, values->items, values->count);
	map_put(&table->by_hash, key, found);
	return found;
}

static uint32_t with_arguments(struct value_table *table, uint32_t function, struct cursor items)
{
	struct function_state *state = &table->functions[function];
	size_t known = table->by_hash.count;

	table->values.count = 0;
	for (struct annotation item; annotation_find(&items, ANNOTATION_ARGUMENT, &item);)
		annotation_put(&table->values, item.kind, item.bytes.at, cursor_left(&item.bytes));
	if (!table->values.count)
		return plain_of(table, function);

	uint32_t found = look_up(table, function, state->argument_lists < MAX_VALUE_ROWS);

	state->argument_lists += table->by_hash.count != known;
	return found;
}

static uint32_t with_result(struct value_table *table, uint32_t candidate, struct cursor items)
{
	const struct value_row *row = &table->candidates.items[candidate].row;
	struct annotation item;

	if (row->is_rest || !annotation_find(&items, ANNOTATION_RESULT, &item))
		return candidate;
	table->values.count = 0;
	put_bytes(&table->values, row->values.items, row->values.count);
	annotation_put(&table->values, item.kind, item.bytes.at, cursor_left(&item.bytes));
	return look_up(table, row->function, table->functions[row->function].rows < MAX_VALUE_ROWS);
}

/* The candidate itself, if its function has room for it. */
static struct candidate *use(struct value_table *table, uint32_t number)
{
	struct candidate *candidate = &table->candidates.items[number];
	struct function_state *state = &table->functions[candidate->row.function];

	if (!candidate->is_used && candidate->row.values.count) {
		if (state->rows < MAX_VALUE_ROWS)
			state->rows++;
		else
			number = rest_of(table, candidate->row.function);
	}
	table->candidates.items[number].is_used = true;
	return &table->candidates.items[number];
}

/* How many of the open calls began before that one. */
static size_t depth_of(const struct value_table *table, uint64_t call)
{
	return vector_count_leading(open, &table->stack, open->number < call);
}

/* Shares within the same open calls are joined, so that a row has at most one for each. */
static void leave_share(struct value_table *table, struct candidate *candidate, struct share share)
{
	struct share *shares = candidate->shares.items;
	size_t *count = &candidate->shares.count;

	for (; *count > 1 &&
	       depth_of(table, shares[*count - 2].call) == depth_of(table, shares[*count - 1].call);
	     --*count, table->shares--)
		shares[*count - 2].time += shares[*count - 1].time;
	if (*count && table->shares >= MAX_SHARES) {
		shares[*count - 1].time += share.time;
		return;
	}
	vector_push(&candidate->shares, share);
	table->shares++;
}

static uint64_t take_shares(struct value_table *table, struct candidate *candidate, uint64_t call)
{
	uint64_t time = 0;

	for (; candidate->shares.count && vector_last(&candidate->shares).call > call;
	     table->shares--)
		time += candidate->shares.items[--candidate->shares.count].time;
	return time;
}

static void count_entry(struct value_table *table, const struct event *event, struct cursor items)
{
	vector_push(&table->stack,
		    (struct open_call){ .number = ++table->entries,
					.start = event->time,
					.candidate = with_arguments(table, event->site, items),
					.flags = event->flags });
	table->functions[event->site].nesting++;
}

static void count_exit(struct value_table *table, const struct event *event, struct cursor items)
{
	struct open_call call = table->stack.items[--table->stack.count];
	struct candidate *candidate = use(table, with_result(table, call.candidate, items));
	struct tally *tally = &candidate->tally;
	uint64_t total = event->time - call.start, self = total - call.in_callees;

	vector_last(&table->stack).in_callees += total;
	tally->total += total - take_shares(table, candidate, call.number);
	if (--table->functions[candidate->row.function].nesting)
		leave_share(table, candidate, (struct share){ call.number, total });
	tally->self += self;
	if (call.flags & EVENT_RESUMED)
		return;
	tally_count_call(tally, total, self);
	if (table->durations)
		duration_table_add(table->durations,
				   (uint32_t)(candidate - table->candidates.items), total, self);
	table->calls++;
}

static void count_thread(struct value_table *table, const struct selection *selection,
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

			struct cursor items = annotations_of(event, &annotations);

			if (event->site)
				count_entry(table, event, items);
			else
				count_exit(table, event, items);
		}
	}
	selection_reader_deinit(&reader);
}

struct value_table *value_table_create(const struct names *names)
{
	struct value_table *table = NEW(struct value_table);

	table->functions = NEW_ARRAY(struct function_state, names->functions.count);
	vector_grow(&table->candidates, 1);
	vector_grow(&table->stack, 1);
	return table;
}

void value_table_destroy(struct value_table *table)
{
	if (!table)
		return;
	vector_each(candidate, &table->candidates) {
		vector_deinit(&candidate->row.values);
		vector_deinit(&candidate->shares);
	}
	vector_deinit(&table->candidates);
	map_deinit(&table->by_hash);
	free(table->functions);
	vector_deinit(&table->stack);
	vector_deinit(&table->values);
	free(table);
}

const struct value_row *value_table_row(const struct value_table *table, size_t number)
{
	return &table->candidates.items[number].row;
}

void value_profile_init(struct profile *profile, const struct selection *selection,
			struct value_table *table, duration_table *durations)
{
	struct selection annotated = *selection;

	annotated.with_annotations = true;
	table->durations = durations;
	table->calls = table->stack.items[0].in_callees = 0;
	vector_each(thread, &selection->threads)
		count_thread(table, &annotated, *thread);
	*profile = (struct profile){ .functions = NEW_ARRAY(struct tally, table->candidates.count),
				     .count = table->candidates.count,
				     .calls = table->calls,
				     .time = table->stack.items[0].in_callees };
	for (size_t i = 0; i < profile->count; i++) {
		profile->functions[i] = table->candidates.items[i].tally;
		table->candidates.items[i].tally = (struct tally){ 0 };
	}
}
