#include "analysis/read/repeats.h"

#include <xxhash.h>

#include "analysis/read/annotations.h"

/* The window has room for a call and for its repeat. */
#define WINDOW (2 * MAX_COMPARED_CALLS + 1)

/* Repeats are numbered from 1, in the order of their entries. */
struct open_call {
	uint64_t repeat, start;
	XXH128_hash_t hash; /* a hash of all that the call has done so far */
	uint64_t last_callee; /* that callee's repeat, or 0 */
	XXH128_hash_t last_callee_hash;
};

struct repeats {
	struct selection_reader reader;
	bool compare_values;
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
	VECTOR(struct event) events;
	size_t next_event;
	struct cursor annotations; /* of the events still to come */
	/* The ring is no larger than need be, since thousands of threads may be open. */
	VECTOR(struct repeat) ring;
	/* These bound the repeats that have not been given out, and so may still change. */
	uint64_t first, end;
};

struct repeats *repeats_create(const struct selection *selection, uint32_t thread, unsigned flags,
			       bool compare_values)
{
	struct repeats *repeats = NEW(struct repeats);

	selection_reader_init(&repeats->reader, selection, thread, flags | READ_DURATIONS);
	repeats->compare_values = compare_values;
	repeats->first = repeats->end = 1;
	vector_grow(&repeats->stack, 1);
	return repeats;
}

void repeats_destroy(struct repeats *repeats)
{
	if (!repeats)
		return;
	selection_reader_deinit(&repeats->reader);
	vector_deinit(&repeats->stack);
	vector_deinit(&repeats->events);
	vector_deinit(&repeats->ring);
	free(repeats);
}

static struct repeat *repeat_at(struct repeats *repeats, uint64_t number)
{
	return &repeats->ring.items[number % WINDOW];
}

static void mix(XXH128_hash_t *hash, uint64_t a, uint64_t b)
{
	const uint64_t words[] = { hash->low64, hash->high64, a, b };

	*hash = XXH3_128bits(words, sizeof(words));
}

static void mix_annotations(struct repeats *repeats, XXH128_hash_t *hash)
{
	const struct selection *selection = repeats->reader.selection;
	struct cursor items = take_counted(&repeats->annotations);

	for (struct annotation item; cursor_left(&items) && annotation_take(&items, &item);) {
		bool is_value = item.kind == ANNOTATION_ARGUMENT || item.kind == ANNOTATION_RESULT;

		if (item.kind == ANNOTATION_CALLERS) {
			for (uint32_t site; take_caller(&item.bytes, selection->trace, &site);)
				mix(hash, item.kind, selection->names.by_site[site]);
		} else if (is_value ? repeats->compare_values : item.kind == ANNOTATION_COLOR) {
			XXH128_hash_t text = XXH3_128bits(item.bytes.at, cursor_left(&item.bytes));

			mix(hash, text.low64 + item.kind, text.high64);
		}
	}
}

static void enter(struct repeats *repeats, const struct event *event)
{
	vector_push(&repeats->stack,
		    (struct open_call){ .repeat = repeats->end,
					.start = event->time,
					.hash = { event->site, event->flags & ~EVENT_ANNOTATED } });
	if (event->flags & EVENT_ANNOTATED)
		mix_annotations(repeats, &vector_last(&repeats->stack).hash);
	vector_grow(&repeats->ring, repeats->end % WINDOW + 1);
	*repeat_at(repeats, repeats->end++) = (struct repeat){ 1, REPEAT_TIME_UNKNOWN };
}

/* A merge takes as long as it took to add the repeats that it removes, so the whole is linear. */
static void merge(struct repeats *repeats, uint64_t earlier, uint64_t later)
{
	for (uint64_t i = 0; later + i < repeats->end; i++)
		repeat_at(repeats, earlier + i)->time += repeat_at(repeats, later + i)->time;
	repeat_at(repeats, earlier)->count++;
	repeats->end = later;
}

static void leave(struct repeats *repeats, const struct event *event)
{
	struct open_call *call = &repeats->stack.items[--repeats->stack.count], *parent = call - 1;

	if (event->flags & ~EVENT_ANNOTATED)
		mix(&call->hash, 0, event->flags & ~EVENT_ANNOTATED);
	if (event->flags & EVENT_ANNOTATED)
		mix_annotations(repeats, &call->hash);
	mix(&parent->hash, call->hash.low64, call->hash.high64);
	if (call->repeat >= repeats->first)
		repeat_at(repeats, call->repeat)->time = event->time - call->start;
	if (parent->last_callee >= repeats->first &&
	    XXH128_isEqual(parent->last_callee_hash, call->hash)) {
		merge(repeats, parent->last_callee, call->repeat);
	} else {
		parent->last_callee = call->repeat;
		parent->last_callee_hash = call->hash;
	}
}

/* A mark ends a repeat, and is part of what the call around it has done. */
static void take_mark(struct repeats *repeats)
{
	struct cursor text = take_counted(&repeats->annotations);
	XXH128_hash_t hash = XXH3_128bits(text.at, cursor_left(&text));

	mix(&vector_last(&repeats->stack).hash, hash.low64, hash.high64);
	vector_last(&repeats->stack).last_callee = 0;
}

static bool refill(struct repeats *repeats)
{
	struct event batch[EVENT_BATCH];
	size_t count = selection_read(&repeats->reader, batch);

	if (!count)
		return false;
	repeats->events.count = repeats->next_event = 0;
	vector_grow(&repeats->events, count);
	memcpy(repeats->events.items, batch, count * sizeof(*batch));
	repeats->annotations =
		cursor_over(repeats->reader.annotations.items, repeats->reader.annotations.count);
	return true;
}

struct repeat repeats_next(struct repeats *repeats)
{
	while (repeats->end - repeats->first < WINDOW &&
	       (repeats->next_event < repeats->events.count || refill(repeats))) {
		const struct event *event = &repeats->events.items[repeats->next_event++];

		if (event->flags & EVENT_MARK)
			take_mark(repeats);
		if (event->flags & EVENT_PAUSE)
			continue;
		if (event->site)
			enter(repeats, event);
		else
			leave(repeats, event);
	}
	/* The two readings differ if the file changes between them. */
	if (repeats->first == repeats->end)
		return (struct repeat){ 1, REPEAT_TIME_UNKNOWN };
	return *repeat_at(repeats, repeats->first++);
}
