#include "analysis/read/whole_calls.h"

#include <search.h>

#include "analysis/read/annotations.h"
#include "base/order.h"

/* Its number is the coroutine's, and its figures are those so far. */
typedef struct call suspended_call;

struct joining {
	struct call_reader reader;
	call_visitor *visit;
	void *context;
	void *suspended; /* a tree of search.h */
};

static int by_number(const void *left, const void *right)
{
	return COMPARE(((const suspended_call *)left)->number,
		       ((const suspended_call *)right)->number);
}

static void extend(suspended_call *call, const struct call *later)
{
	call->total += later->own_end - call->own_end;
	call->own_end = later->own_end;
	call->end = later->end;
}

static void finish(struct joining *joining, suspended_call *call)
{
	joining->visit(joining->context, &joining->reader, call);
	tdelete(call, &joining->suspended, by_number);
	free(call);
}

static void take_part_of_call(struct joining *joining, struct call part)
{
	const struct coroutine_entry entry = coroutine_of(joining->reader.entry_items);

	part.number = entry.call;

	suspended_call **node = entry.task ? tfind(&part, &joining->suspended, by_number) : NULL;

	if (node) {
		extend(*node, &part);
		(*node)->self += part.self;
	} else if (entry.task && !entry.is_resumption) {
		node = must(tsearch(memcpy(NEW(suspended_call), &part, sizeof(part)),
				    &joining->suspended, by_number));
	}
	if (node && !(part.flags & EVENT_SUSPENDED))
		finish(joining, *node);
}

static void join_thread(struct joining *joining, const struct selection *thread)
{
	struct call last = { 0 };

	call_reader_init(&joining->reader, thread, READ_ANNOTATIONS);
	for (struct call part; call_reader_next(&joining->reader, &part); last = part)
		take_part_of_call(joining, part);
	joining->reader.thread = 0;
	while (joining->suspended) {
		suspended_call *call = *(suspended_call **)joining->suspended;

		extend(call, &last);
		finish(joining, call);
	}
	call_reader_deinit(&joining->reader);
}

void visit_whole_calls(const struct selection *selection, bool of_coroutines, call_visitor *visit,
		       void *context)
{
	struct joining joining = { .visit = visit, .context = context };
	struct selection one = *selection;

	if (of_coroutines) {
		one.threads.count = 1;
		for (; one.threads.items < selection->threads.items + selection->threads.count;
		     one.threads.items++)
			join_thread(&joining, &one);
		return;
	}
	call_reader_init(&joining.reader, selection, 0);
	for (struct call call; call_reader_next(&joining.reader, &call);)
		if (!(call.flags & EVENT_RESUMED))
			visit(context, &joining.reader, &call);
	call_reader_deinit(&joining.reader);
}
