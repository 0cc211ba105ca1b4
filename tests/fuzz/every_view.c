#include "every_view.h"

#include "analysis/diff/first_difference.h"
#include "analysis/profile/value_rows.h"
#include "export/export.h"
#include "view/annotate.h"
#include "view/callers.h"
#include "view/graph.h"
#include "view/info.h"
#include "view/page/page.h"
#include "view/pairs.h"
#include "view/replay.h"
#include "view/report.h"
#include "view/report_calls.h"
#include "view/task_graph.h"

/* What the views rely on. Returns the time in calls. */
static uint64_t check_events(const struct selection *selection, uint32_t thread, unsigned flags)
{
	struct event events[EVENT_BATCH];
	uint64_t depth = 0, time = 0, in_calls = 0;
	uint64_t last_own = 0;
	struct selection_reader reader;
	/* These two give a call levels of its own. */
	bool may_go_deeper =
		selection->setup && selection->setup->actions & (ACTION_FILTER | ACTION_DEPTH);

	selection_reader_init(&reader, selection, thread, flags);
	for (size_t count; (count = selection_read_sites(&reader, events));) {
		struct cursor annotations =
			cursor_over(reader.annotations.items, reader.annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			const uint64_t own = flags & READ_SUMS ?
						     event->time :
						     selection_duration_time(&reader, event->time);

			if (own < last_own)
				abort();
			in_calls += depth ? own - last_own : 0;
			last_own = own;
			if (!(event->flags & EVENT_PAUSE))
				depth += event->site ? 1 : -1;
			if (event->time < time ||
			    depth > (may_go_deeper ? DEPTH_UNLIMITED : selection->depth))
				abort();
			if (event->flags & EVENT_ANNOTATED)
				take_counted(&annotations);
			time = event->time;
		}
		if (annotations.overrun || cursor_left(&annotations))
			abort();
	}
	if (depth)
		abort();
	selection_reader_deinit(&reader);
	return in_calls;
}

/* What other CPUs read ahead must be what one reader gives. */
static void check_stream(const struct selection *selection, uint32_t thread)
{
	const struct read_plan plan = selection_plan(selection, thread, READ_SUMS | READ_WAITS);
	struct event streamed[RETIMED_BATCH], alone[RETIMED_BATCH];
	struct event_stream stream;
	struct thread_reader reader;

	event_stream_init(&stream, &plan, thread);
	thread_reader_init(&reader, &plan, thread);
	if (thread_reader_has_more(&reader))
		thread_reader_begin(&reader, selection->trace->events.items[thread].blocks.count);
	for (size_t count = 1; count;) {
		count = event_stream_next(&stream, streamed);
		if (count != thread_reader_next(&reader, alone) ||
		    memcmp(streamed, alone, count * sizeof(*alone)) != 0)
			abort();
	}
	thread_reader_deinit(&reader);
	event_stream_deinit(&stream);
}

/* However the calls are split, their self times add up to the time in calls. */
static void check_selection(const struct selection *selection)
{
	struct value_table *table = value_table_create(&selection->names);
	AUTO_METRICS rows = { 0 };
	uint64_t time = 0;

	vector_each(thread, &selection->threads)
		time += check_events(selection, *thread, READ_ANNOTATIONS);
	/* Marks keep the calls around them, so the times need not agree. */
	vector_each(thread, &selection->threads)
		check_events(selection, *thread, READ_ANNOTATIONS | READ_MARKS);
	vector_each(thread, &selection->threads)
		check_events(selection, *thread, READ_SUMS | READ_WAITS);
	vector_each(thread, &selection->threads)
		check_stream(selection, *thread);
	value_table_read(table, selection, NULL, &rows);
	if (time != self_of(&rows, 0))
		abort();
	value_table_destroy(table);
}

static void show_graph(const struct selection *selection, enum output_format format, uint8_t choice,
		       uint8_t more)
{
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	struct graph_style style = {
		.format = format,
		.fields = (1 << GRAPH_FIELDS) - 1,
		.order = choice & 1 ? ORDER_TOTAL : ORDER_FIRST_CALL,
		.function = choice & 2 ? "g" : NULL,
		.srcline = choice & 16,
		.reverse = more & 1,
		.merge_recursion = more & 2,
		.min_percent = choice & 4 && format == FORMAT_TEXT ? 10 : -1,
	};

	if (graph_init(&graph, selection, &style))
		print_graph(&graph);
}

static void show_callers_and_pairs(const struct selection *selection, enum output_format format,
				   uint8_t choice)
{
	struct callers_style callers_style = { format, "g", choice % 4, choice >> 6, choice & 4 };
	struct pairs_style pairs_style = { format, choice & 2 ? "g" : NULL, 5 };
	CLEANUP(callers_deinit) struct callers callers = { 0 };
	CLEANUP(pairs_view_deinit) struct pairs_view pairs = { 0 };

	if (callers_init(&callers, selection, &callers_style))
		print_callers(&callers);
	if (selection_can(selection, CAP_TIMELINE) &&
	    pairs_view_init(&pairs, selection, &pairs_style))
		print_pairs(&pairs);
}

static void show_report(const struct selection *selection, enum output_format format,
			uint8_t choice, uint8_t more)
{
	enum group_by by = more % (selection->counter ? GROUP_BY_LINE + 1 : GROUP_BY_VALUE + 1);

	if (by == GROUP_BY_VALUE && !selection_can(selection, CAP_TIMELINE))
		by = GROUP_BY_FUNCTION;

	struct report_style style = {
		.format = choice & 16 ? FORMAT_CSV : format,
		.group_by = by,
		.srcline = more & 4,
		.fields = choice & 32 ? report_fields_for(by) & ~report_fields_lacking(selection) :
					FIELD(TOTAL),
		.keys = { REPORT_TOTAL, REPORT_NAME },
		.key_count = 2,
		.top = more >> 6,
		.relative_to = choice % 8 == 7 ? "g" : NULL,
	};
	struct calls_style calls_style = {
		format,
		{ "g", more & 1, more & 2 && selection_can(selection, CAP_TIMELINE), choice % 3 },
		.fields = 1U << SLOWEST_TOTAL | 1U << SLOWEST_VALUES
	};
	CLEANUP(report_deinit) struct report report = { 0 };
	CLEANUP(subject_calls_deinit) struct subject_calls calls = { 0 };

	if (report_init(&report, selection, &style))
		print_report(&report);
	if (selection_can(selection, calls_style.calls.slowest ? CAP_TIMELINE : CAP_DURATIONS) &&
	    subject_calls_init(&calls, selection, &calls_style.calls))
		print_subject_calls(selection, &calls, &calls_style);
}

static void show_listings(const struct selection *selection, enum output_format format,
			  uint8_t choice)
{
	struct listing_request request = { .function = choice & 1 ? "g" : NULL, .top = 3 };
	struct annotate_style style = { choice & 2, choice & 4, .format = format };
	CLEANUP(listings_deinit) struct listings listings = { 0 };

	if (listings_init(&listings, selection, &request))
		(format == FORMAT_JSON ? print_listings_json : print_listings)(&listings, &style);
}

void show_all(const struct selection *selection, uint8_t choice, uint8_t more)
{
	enum output_format format = choice & 8 ? FORMAT_JSON : FORMAT_TEXT;
	struct replay_style replay = {
		.fields = (1 << REPLAY_FIELDS) - 1,
		.no_merge = choice & 64,
		.libname = choice & 32,
		.srcline = more & 4,
		.collapse_repeats = more & 8,
		.no_args = more & 16,
		.no_comment = more & 32,
		.column_view = more & 64,
		.task_newline = more & 128,
	};

	output.color = choice & 128;
	if (selection_can(selection, CAP_TIMELINE)) {
		check_selection(selection);
		print_replay(selection, &replay);
	}
	show_graph(selection, format, choice, more);
	show_callers_and_pairs(selection, format, choice);
	print_info(selection, format);
	if (choice % 16 == 5 && selection_can(selection, CAP_TIMELINE)) {
		CLEANUP(partings_deinit) struct partings partings;

		partings_init(&partings, selection, selection, true);
		if (partings.all.count)
			abort();
		print_task_graph(selection);
	}
	show_report(selection, format, choice, more);
	show_listings(selection, format, more);
	output_flush();
}

static bool export_page(const struct selection *selection, const struct export_request *request)
{
	CLEANUP(web_page_deinit) struct web_page page = { 0 };

	if (!web_page_init(&page, selection, &(struct report_style){ .fields = FIELD(TOTAL) },
			   NULL))
		return false;
	print_web_page(&page);
	return true;
}

#define ADDRESS_OF(name) &name##_export,

void export_one(const struct selection *selection, uint8_t choice, uint8_t more)
{
	static const struct export_format page = { .write = export_page };
	static const struct export_format *const formats[] = { &raw_export,
							       EXPORTS(ADDRESS_OF) & page };
	const struct export_format *format = formats[choice % COUNT_OF(formats)];
	struct export_request request = {
		.function = more & 1 ? "g" : NULL,
		.sample_time = more & 2 ? 7 : 0,
		.min_percent = (more & 12) == 4 ? 10 : -1,
		.all = (more & 12) == 8,
		.merges_recursion = more & 32,
	};

	output.color = false;
	if (selection_can(selection, format->needs))
		format->write(selection, &request);
	output_flush();
}
