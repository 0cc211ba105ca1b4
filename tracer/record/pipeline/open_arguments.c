#include "record/pipeline/open_arguments.h"

#include <sys/param.h>

#include "record/pipeline/interleaver.h"
#include "trace/annotation.h"

/* The arguments of deeper calls are unknown once they are resumed. */
#define MAX_REMEMBERED_BYTES (16 << 20)
#define OF_NO_MACHINE_CALL \
	(EVENT_PAUSE | REGION_BEGIN | REGION_END | SYNTHETIC_ENTER | SYNTHETIC_LEAVE)

struct batch_entry {
	const struct event *event;
	const uint8_t *annotations;
};

static void remember(struct open_arguments *open, struct batch_entry entry, const uint8_t *end)
{
	struct cursor rest = { .at = entry.annotations, .end = end };
	const struct cursor items = annotations_of(entry.event, &rest);

	vector_push(&open->calls,
		    (struct remembered_call){ entry.event->site, (uint32_t)open->bytes.count });
	if (cursor_left(&items) && open->bytes.count < MAX_REMEMBERED_BYTES)
		put_bytes(&open->bytes, items.at, cursor_left(&items));
}

/* Only the calls that outlast the batch are copied. Entries and exits are told apart with no
 * branch. */
void open_arguments_take(struct stage *stage, struct event *events, size_t count,
			 struct cursor *annotations)
{
	struct open_arguments *open = STAGE_OWNER(stage, struct open_arguments, stage);
	struct batch_entry by_depth[2 * EVENT_BATCH];
	struct cursor rest = *annotations;
	size_t depth = EVENT_BATCH, least = depth;

	for (const struct event *event = events; event < events + count; event++) {
		by_depth[depth] = (struct batch_entry){ event, rest.at };
		annotations_of(event, &rest);
		if (event->flags & OF_NO_MACHINE_CALL)
			continue;
		depth += 2 * (size_t)(event->site != 0) - 1;
		least = MIN(least, depth);
	}
	if (least < EVENT_BATCH) {
		assert(open->calls.count >= EVENT_BATCH - least);
		open->calls.count -= EVENT_BATCH - least;
		open->bytes.count = open->calls.items[open->calls.count].start;
	}
	for (; least < depth; least++)
		remember(open, by_depth[least], rest.end);
	stage_pass_on(stage, events, count, annotations);
}

void open_arguments_deinit(struct open_arguments *arguments)
{
	vector_deinit(&arguments->calls);
	vector_deinit(&arguments->bytes);
}

struct cursor open_arguments_of(const struct open_arguments *arguments, size_t call)
{
	const size_t start = arguments->calls.items[call].start;
	const size_t end = call + 1 < arguments->calls.count ?
				   arguments->calls.items[call + 1].start :
				   arguments->bytes.count;

	return start < end ? cursor_over(arguments->bytes.items + start, end - start) :
			     (struct cursor){ 0 };
}
