#include "analysis/read/whole_calls.h"

#include <search.h>

#include "analysis/read/annotations.h"
#include "base/order.h"

struct suspended_call {
	struct call call; /* its number is the coroutine's, and its figures are those so far */
	byte_buffer entry_items;
	bool is_selected;
};

/* A filter may drop some parts of a call, so the times are from a reader that has none. */
struct joining {
	struct call_reader all, selected;
	bool is_filtered; /* if not, only the first reader is used */
	struct call
		next; /* the next selected part of a coroutine; its number is 0 if there is none */
	uint64_t least_time;
	call_visitor *visit;
	void *context;
	void *suspended; /* a tree of search.h */
};

static int by_number(const void *left, const void *right)
{
	return COMPARE(((const struct call *)left)->number, ((const struct call *)right)->number);
}

static void extend(struct call *call, const struct call *later)
{
	call->total += later->own_end - call->own_end;
	call->own_end = later->own_end;
	call->end = later->end;
}

static void finish(struct joining *joining, struct suspended_call *whole, bool has_callers,
		   bool has_returned)
{
	const struct call_reader *reader =
		joining->is_filtered ? &joining->selected : &joining->all;
	const struct call_place place = {
		reader->selection->threads.items[0], reader->callers.items,
		has_callers ? reader->callers.count : 0,
		cursor_over(whole->entry_items.items, whole->entry_items.count),
		has_returned ? joining->all.exit_items : (struct cursor){ 0 }
	};

	if (whole->is_selected && whole->call.end - whole->call.start >= joining->least_time)
		joining->visit(joining->context, &place, &whole->call);
	tdelete(whole, &joining->suspended, by_number);
	vector_deinit(&whole->entry_items);
	free(whole);
}

static void find_next(struct joining *joining)
{
	do {
		if (!joining->is_filtered ||
		    !call_reader_next(&joining->selected, &joining->next)) {
			joining->next.number = 0;
			return;
		}
		joining->next.number = coroutine_of(joining->selected.entry_items).call;
	} while (!joining->next.number);
}

static void join_part(struct joining *joining, struct call part, bool is_resumption)
{
	const struct call *next = joining->is_filtered ? &joining->next : &part;
	const bool is_selected = next->number == part.number && next->start <= part.end;
	struct suspended_call **node = tfind(&part, &joining->suspended, by_number);

	if (node) {
		extend(&(*node)->call, &part);
	} else if (!is_resumption) {
		struct suspended_call *whole = NEW(struct suspended_call);

		whole->call = part;
		whole->call.self = 0;
		put_bytes(&whole->entry_items, joining->all.entry_items.at,
			  cursor_left(&joining->all.entry_items));
		node = must(tsearch(whole, &joining->suspended, by_number));
	}
	if (node && is_selected) {
		(*node)->is_selected = true;
		(*node)->call.self += next->self;
	}
	if (node && !(part.flags & EVENT_SUSPENDED))
		finish(joining, *node, is_selected, true);
	if (is_selected)
		find_next(joining);
}

/* Otherwise a call that seems never to return may only have lost its last part. */
static bool has_all_parts(const struct trace *trace)
{
	for (char *const *word = trace->run->filters; *word; word++)
		if (**word == '-' && (*word)[1] && strchr("FNDT", (*word)[1]))
			return false;
	return trace->gaps.count <= 1;
}

static void join_thread(struct joining *joining, const struct selection *thread,
			struct filter_setup *no_filter)
{
	struct selection unfiltered = *thread;
	struct call last = { 0 };

	unfiltered.setup = thread->setup ? no_filter : NULL;
	unfiltered.depth = DEPTH_UNLIMITED;
	call_reader_init(&joining->all, &unfiltered, READ_ANNOTATIONS);
	call_reader_init(&joining->selected, thread, READ_ANNOTATIONS);
	find_next(joining);
	for (struct call part; call_reader_next(&joining->all, &part); last = part) {
		const struct coroutine_entry entry = coroutine_of(joining->all.entry_items);

		part.number = entry.call;
		if (part.number)
			join_part(joining, part, entry.is_resumption);
	}
	while (joining->suspended) {
		struct suspended_call *whole = *(struct suspended_call **)joining->suspended;

		if (has_all_parts(thread->trace))
			extend(&whole->call, &last);
		finish(joining, whole, false, false);
	}
	call_reader_deinit(&joining->all);
	call_reader_deinit(&joining->selected);
}

void visit_coroutines(const struct selection *selection, call_visitor *visit, void *context)
{
	struct joining joining = { .is_filtered =
					   selection->setup || selection->depth != DEPTH_UNLIMITED,
				   .least_time = selection->least_whole_time,
				   .visit = visit,
				   .context = context };
	CLEANUP(filter_setup_deinit) struct filter_setup no_filter;
	struct selection one = *selection;

	filter_setup_init(&no_filter, &(struct rules){ 0 });
	for (uint32_t site = 1; site < selection->trace->sites.count; site++)
		filter_setup_site(&no_filter, site, (struct effect){ 0 });
	one.threads.count = 1;
	vector_each(thread, &selection->threads) {
		one.threads.items = thread;
		join_thread(&joining, &one, &no_filter);
	}
}

void visit_calls(const struct selection *selection, unsigned flags, call_visitor *visit,
		 void *context)
{
	AUTO_CALL_READER reader;

	call_reader_init(&reader, selection, flags);
	for (struct call call; call_reader_next(&reader, &call);)
		visit(context,
		      &(struct call_place){ selection->threads.items[reader.thread],
					    reader.callers.items, reader.callers.count,
					    reader.entry_items, reader.exit_items },
		      &call);
}
