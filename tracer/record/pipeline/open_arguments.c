#include "record/pipeline/open_arguments.h"

#include "record/pipeline/interleaver.h"
#include "trace/annotation.h"

/* The arguments of deeper calls are unknown once they are resumed. */
#define MAX_REMEMBERED_BYTES (16 << 20)
#define OF_NO_MACHINE_CALL \
	(EVENT_PAUSE | REGION_BEGIN | REGION_END | SYNTHETIC_ENTER | SYNTHETIC_LEAVE)

void open_arguments_take(struct stage *stage, struct event *events, size_t count,
			 struct cursor *annotations)
{
	struct open_arguments *open = STAGE_OWNER(stage, struct open_arguments, stage);
	struct cursor rest = *annotations;

	vector_reserve(&open->calls, count);
	for (const struct event *event = events; event < events + count; event++) {
		const struct cursor items = annotations_of(event, &rest);

		if (event->flags & OF_NO_MACHINE_CALL)
			continue;
		if (!event->site) {
			assert(open->calls.count);
			open->bytes.count = open->calls.items[--open->calls.count].start;
			continue;
		}
		open->calls.items[open->calls.count++] =
			(struct remembered_call){ event->site, (uint32_t)open->bytes.count };
		if (cursor_left(&items) && open->bytes.count < MAX_REMEMBERED_BYTES)
			put_bytes(&open->bytes, items.at, cursor_left(&items));
	}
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
