#include "filter/lookahead.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/temporary.h"

#define MAX_IN_MEMORY (1 << 20)
/* More than any event takes, with its annotations. */
#define READ_SIZE (MAX_ANNOTATION_BYTES + 1024)

struct awaited_call {
	uint64_t offset; /* of its entry */
	uint64_t tests;
	size_t depth;
	uint32_t site, flags;
};

void lookahead_deinit(struct lookahead *ahead)
{
	vector_deinit(&ahead->written);
	vector_deinit(&ahead->read);
	vector_deinit(&ahead->calls);
	vector_deinit(&ahead->pauses);
	if (ahead->file > 0)
		close(ahead->file);
	*ahead = (struct lookahead){ 0 };
}

/* If there can be no file, the events stay in memory. */
static void spill(struct lookahead *ahead)
{
	if (!ahead->file) {
		AUTO_FREE char *path = temporary_template("calls");

		ahead->file = mkostemp(path, O_CLOEXEC);
		unlink(path);
	}
	if (ahead->file < 0 || pwrite(ahead->file, ahead->written.items, ahead->written.count,
				      (off_t)ahead->spilt) != (ssize_t)ahead->written.count)
		return;
	ahead->spilt += ahead->written.count;
	ahead->written.count = 0;
}

static void choose_call(struct lookahead *ahead, const struct awaited_call *call)
{
	const uint64_t at = call->offset + offsetof(struct event, flags);
	const uint32_t flags = call->flags | EVENT_CHOSEN;

	ahead->has_chosen = true;
	if (at >= ahead->spilt)
		memcpy(ahead->written.items + (at - ahead->spilt), &flags, sizeof(flags));
	else if (pwrite(ahead->file, &flags, sizeof(flags), (off_t)at) != sizeof(flags))
		warning("a call is left out, since a temporary file cannot be written: %m");
}

static void note_entry(struct lookahead *ahead, const struct event *entry, uint64_t tests)
{
	ahead->depth++;
	if (!tests)
		return;
	if (!ahead->calls.count) {
		ahead->pauses.count = ahead->events = 0;
		ahead->has_chosen = false;
	}
	vector_push(&ahead->calls,
		    (struct awaited_call){ ahead->spilt + ahead->written.count, tests, ahead->depth,
					   entry->site, entry->flags });
}

/* Returns whether the call that ends can be forgotten. */
static bool note_exit(struct lookahead *ahead, const struct cursor *items,
		      const struct judges *judges)
{
	if (!ahead->calls.count || vector_last(&ahead->calls).depth != ahead->depth--)
		return false;

	const struct awaited_call *call = &ahead->calls.items[--ahead->calls.count];

	if (judges->exit(judges->context, call->site, call->tests, items))
		choose_call(ahead, call);
	return judges->are_all && !ahead->calls.count && !ahead->has_chosen;
}

/* Takes back the outermost call, which has just ended, but for its pauses. */
static void forget_call(struct lookahead *ahead)
{
	const uint64_t offset = ahead->calls.items->offset;

	ahead->spilt = MIN(ahead->spilt, offset);
	ahead->written.count = offset - ahead->spilt;
	put_bytes(&ahead->written, ahead->pauses.items, ahead->pauses.count * sizeof(struct event));
}

uint64_t lookahead_put(struct lookahead *ahead, const struct event *events, size_t count,
		       struct cursor annotations, const struct judges *judges)
{
	byte_buffer *written = &ahead->written;
	uint64_t forgotten = 0;

	for (const struct event *event = events; event < events + count; event++) {
		const uint8_t *first = annotations.at;
		const struct cursor items = annotations_of(event, &annotations);

		if (event->flags & EVENT_PAUSE) {
			if (ahead->calls.count && !(event->flags & EVENT_MARK))
				vector_push(&ahead->pauses, *event);
		} else if (event->site) {
			note_entry(ahead, event,
				   judges->entry(judges->context, event->site, &items));
		} else if (note_exit(ahead, &items, judges)) {
			forget_call(ahead);
			forgotten += ahead->events + 1 - ahead->pauses.count;
			continue;
		}
		ahead->events++;
		vector_reserve(written, sizeof(*event) + (size_t)(annotations.at - first));

		uint8_t *end = mempcpy(written->items + written->count, event, sizeof(*event));

		while (first < annotations.at)
			*end++ = *first++;
		written->count = (size_t)(end - written->items);
	}
	if (ahead->written.count > MAX_IN_MEMORY)
		spill(ahead);
	return forgotten;
}

/* The bytes from the next event on, up to the offset at most. They may end within an event. */
static struct cursor next_bytes(struct lookahead *ahead, uint64_t end)
{
	if (ahead->taken >= ahead->spilt)
		return cursor_over(ahead->written.items + (ahead->taken - ahead->spilt),
				   end - ahead->taken);
	vector_reserve(&ahead->read, READ_SIZE);

	const ssize_t size =
		pread(ahead->file, ahead->read.items,
		      MIN(MIN(end, ahead->spilt) - ahead->taken, READ_SIZE), (off_t)ahead->taken);

	if (size <= 0) {
		log_message("cannot read a temporary file again: %m");
		_exit(EXIT_FAILURE);
	}
	return cursor_over(ahead->read.items, (size_t)size);
}

/* What has been given makes room, once it is most of what there is. */
static void drop_taken(struct lookahead *ahead)
{
	const uint64_t dropped = ahead->taken;

	if (dropped < ahead->spilt || 2 * (dropped - ahead->spilt) < ahead->written.count)
		return;
	vector_drop(&ahead->written, dropped - ahead->spilt);
	vector_each(call, &ahead->calls)
		call->offset -= dropped;
	ahead->spilt = ahead->taken = 0;
}

size_t lookahead_take(struct lookahead *ahead, struct event events[EVENT_BATCH],
		      byte_buffer *annotations)
{
	const uint64_t end = ahead->calls.count ? ahead->calls.items->offset :
						  ahead->spilt + ahead->written.count;
	size_t count = 0;

	if (ahead->taken == end)
		return 0;
	annotations->count = 0;
	for (struct cursor bytes = next_bytes(ahead, end);
	     count < EVENT_BATCH && cursor_left(&bytes) >= sizeof(*events); count++) {
		const uint8_t *first = bytes.at;

		memcpy(&events[count], take_part(&bytes, sizeof(*events)).at, sizeof(*events));
		if (events[count].flags & EVENT_ANNOTATED)
			take_counted(&bytes);
		if (bytes.overrun)
			break;
		ahead->taken += (size_t)(bytes.at - first);
		if (events[count].flags & EVENT_ANNOTATED)
			put_bytes(annotations, first + sizeof(*events),
				  (size_t)(bytes.at - first) - sizeof(*events));
	}
	drop_taken(ahead);
	return count;
}
