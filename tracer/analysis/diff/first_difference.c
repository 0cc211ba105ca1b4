#include "analysis/diff/first_difference.h"

#include <ctype.h>
#include <sys/param.h>

#include "analysis/read/annotations.h"
#include "trace/recorded_value.h"

/* A hexadecimal number of so many digits is taken for an address. */
#define ADDRESS_HEX_DIGITS 5
#define MAX_ADDRESS_DECIMAL_DIGITS 15

struct side {
	const struct selection *selection;
	struct selection_reader reader;
	struct event events[EVENT_BATCH];
	size_t next, count;
	struct cursor annotations;
	/* These are of the last event that was taken; it is NULL at the end. */
	const struct event *event;
	struct cursor items;
};

static void side_init(struct side *side, const struct selection *selection, uint32_t thread)
{
	*side = (struct side){ .selection = selection };
	if (thread)
		selection_reader_init(&side->reader, selection, thread, READ_ANNOTATIONS);
}

static void side_deinit(struct side *side)
{
	if (side->reader.selection)
		selection_reader_deinit(&side->reader);
}

static void advance(struct side *side)
{
	do {
		if (side->next == side->count && side->reader.selection) {
			side->next = 0;
			side->count = selection_read(&side->reader, side->events);
			side->annotations = cursor_over(side->reader.annotations.items,
							side->reader.annotations.count);
		}
		side->event = side->count ? &side->events[side->next++] : NULL;
	} while (side->event && side->event->flags & EVENT_PAUSE);
	side->items = side->event ? annotations_of(side->event, &side->annotations) :
				    (struct cursor){ 0 };
}

static const char *name_entered(const struct side *side)
{
	return side->selection->names.functions.items[side->event ? side->event->site : 0].name;
}

/* Linux puts programs, heaps, libraries and stacks there, on x86-64 and on Arm64. */
static bool is_usual_address(uint64_t number)
{
	const uint64_t top = number >> 40;

	return (top >= 0x55 && top <= 0x65) || (top >= 0x70 && top <= 0x7f) || top == 0xaa ||
	       top == 0xff;
}

/* Moves past an address, if the text is at one. */
static bool skip_address(struct cursor *text)
{
	const bool is_hex = cursor_left(text) > 2 && !memcmp(text->at, "0x", 2);
	const uint8_t *first = text->at + (is_hex ? 2 : 0), *end = first;
	uint64_t number = 0;

	for (; end < text->end && (is_hex ? isxdigit(*end) : isdigit(*end)); end++)
		number = 10 * number + *end - '0';
	if (is_hex ? end - first < ADDRESS_HEX_DIGITS :
		     end - first > MAX_ADDRESS_DECIMAL_DIGITS || !is_usual_address(number))
		return false;
	text->at = end;
	return true;
}

static bool texts_are_alike(struct cursor a, struct cursor b, bool is_string)
{
	for (bool is_in_word = is_string; cursor_left(&a) && cursor_left(&b);) {
		const bool is_address = !is_in_word && skip_address(&a);

		if (is_address != (!is_in_word && skip_address(&b)) ||
		    (!is_address && *a.at++ != *b.at++))
			return false;
		is_in_word = is_string || isalnum(a.at[-1]) || a.at[-1] == '.';
	}
	return !cursor_left(&a) && !cursor_left(&b);
}

static bool is_own_id(const struct side *side, const struct recorded_value *value)
{
	const struct trace *trace = side->selection->trace;

	if (value->type != VALUE_INTEGER || value->integer <= 0 || value->integer > INT32_MAX)
		return false;
	vector_each(process, &trace->processes)
		if (process->pid == value->integer || process->parent_pid == value->integer)
			return true;
	return trace_has_tid(trace, (uint64_t)value->integer);
}

/* What only one side has recorded, or knows, is no difference. Nor are the ids of its threads. */
static bool values_are_alike(const struct side *old, const struct side *new)
{
	struct cursor old_items = old->items, new_items = new->items;

	for (struct recorded_value a, b; value_take(&old_items, &a) && value_take(&new_items, &b);)
		if (a.type && b.type && !texts_are_alike(a.text, b.text, a.type == VALUE_STRING) &&
		    !(is_own_id(old, &a) && is_own_id(new, &b)))
			return false;
	return true;
}

static bool steps_are_alike(const struct side *old, const struct side *new, bool with_values)
{
	return old->event && new->event && !old->event->site == !new->event->site &&
	       !strcmp(name_entered(old), name_entered(new)) &&
	       (!with_values || values_are_alike(old, new));
}

static struct parting_step step_of(const struct side *side, const struct parting *parting)
{
	const struct event *event = side->event;
	struct parting_step step = { .thread = side->reader.thread };

	if (!event)
		return step;
	step.kind = event->site ? PARTING_CALLS : PARTING_RETURNS;
	step.function = event->site;
	step.time = event->time - MIN(event->time, side->selection->origin);
	if (!event->site && parting->path.count)
		vector_append(&step.values, vector_last(&parting->path).values.items,
			      vector_last(&parting->path).values.count);
	put_bytes(&step.values, side->items.at, cursor_left(&side->items));
	return step;
}

static void compare_threads(struct partings *partings, const struct selection *const selections[2],
			    const uint32_t threads[2], bool with_values)
{
	CLEANUP(side_deinit) struct side old, new;
	struct parting parting = { 0 };

	side_init(&old, selections[0], threads[0]);
	side_init(&new, selections[1], threads[1]);
	while (advance(&old), advance(&new), steps_are_alike(&old, &new, with_values)) {
		if (!old.event->site) {
			vector_deinit(&vector_last(&parting.path).values);
			parting.path.count--;
			continue;
		}
		parting.calls += !(old.event->flags & EVENT_RESUMED);
		vector_push(&parting.path, (struct parting_frame){ .function = old.event->site });
		put_bytes(&vector_last(&parting.path).values, old.items.at,
			  cursor_left(&old.items));
	}
	if (old.event || new.event) {
		parting.sides[0] = step_of(&old, &parting);
		parting.sides[1] = step_of(&new, &parting);
		vector_push(&partings->all, parting);
		return;
	}
	partings->alike_threads += parting.calls > 0;
	partings->alike_calls += parting.calls;
	vector_deinit(&parting.path);
}

struct candidate {
	uint32_t thread; /* 0 once it has been paired */
	uint64_t process; /* its place among those of the run */
	uint64_t pid, tid;
	const char *first_call;
};

typedef VECTOR(struct candidate) candidate_list;

/* Ids are handed out in order, while the first calls of two threads may race. */
static int by_birth(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->pid, b->pid)		       ?:
		       COMPARE(a->process, b->process) ?:
							 COMPARE(a->tid, b->tid);
}

static candidate_list list_threads(const struct selection *selection)
{
	const size_t count = selection->threads.count ? selection_threads_in_run(selection, 0) : 0;
	candidate_list list = { 0 };

	for (size_t i = 0; i < count; i++) {
		const uint32_t thread = selection->threads.items[i];
		const struct trace_thread *record = &selection->trace->threads.items[thread];
		CLEANUP(side_deinit) struct side side;

		side_init(&side, selection, thread);
		advance(&side);
		vector_push(&list,
			    (struct candidate){ thread, record->process,
						trace_thread_process(selection->trace, thread)->pid,
						record->tid, name_entered(&side) });
	}
	vector_sort(&list, by_birth);
	for (uint64_t i = 0, place = 0, last = 0; i < list.count; i++) {
		place += list.items[i].process != last;
		last = list.items[i].process;
		list.items[i].process = place;
	}
	return list;
}

static int by_first_call(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->process, b->process) ?: strcmp(a->first_call, b->first_call);
}

static int by_process(const void *left, const void *right)
{
	return COMPARE(((const struct candidate *)left)->process,
		       ((const struct candidate *)right)->process);
}

static int by_first_call_and_birth(const void *left, const void *right)
{
	return by_first_call(left, right) ?: by_birth(left, right);
}

static int by_time(const void *left, const void *right)
{
	const struct parting *a = left, *b = right;

	return COMPARE(MAX(a->sides[0].time, a->sides[1].time),
		       MAX(b->sides[0].time, b->sides[1].time));
}

struct pairing {
	struct partings *partings;
	const struct selection *selections[2];
	candidate_list lists[2];
	bool with_values;
};

/* Goes through both lists in step. In the last round, a thread with no partner is compared too. */
static void pair_off(struct pairing *pairing, int (*order)(const void *, const void *),
		     bool is_last)
{
	const candidate_list *lists = pairing->lists;

	for (size_t at[2] = { 0 }; at[0] < lists[0].count || at[1] < lists[1].count;) {
		struct candidate *old = at[0] < lists[0].count ? &lists[0].items[at[0]] : NULL;
		struct candidate *new = at[1] < lists[1].count ? &lists[1].items[at[1]] : NULL;
		const int lead = !new || (old && !old->thread) ? -1 :
				 !old || !new->thread	       ? 1 :
								 order(old, new);
		const uint32_t threads[] = { lead <= 0 ? old->thread : 0,
					     lead >= 0 ? new->thread : 0 };

		if (!lead || is_last)
			compare_threads(pairing->partings, pairing->selections, threads,
					pairing->with_values);
		if (!lead)
			old->thread = new->thread = 0;
		at[0] += lead <= 0;
		at[1] += lead >= 0;
	}
}

void partings_init(struct partings *partings, const struct selection *old,
		   const struct selection *new, bool with_values)
{
	struct pairing pairing = {
		partings, { old, new }, { list_threads(old), list_threads(new) }, with_values
	};

	*partings = (struct partings){ 0 };
	for (int side = 0; side < 2; side++)
		vector_sort(&pairing.lists[side], by_first_call_and_birth);
	pair_off(&pairing, by_first_call, false);
	for (int side = 0; side < 2; side++)
		vector_sort(&pairing.lists[side], by_birth);
	pair_off(&pairing, by_process, true);
	for (int side = 0; side < 2; side++)
		vector_deinit(&pairing.lists[side]);
	vector_sort(&partings->all, by_time);
}

void partings_deinit(struct partings *partings)
{
	vector_each(parting, &partings->all) {
		vector_each(frame, &parting->path)
			vector_deinit(&frame->values);
		vector_deinit(&parting->path);
		vector_deinit(&parting->sides[0].values);
		vector_deinit(&parting->sides[1].values);
	}
	vector_deinit(&partings->all);
}
