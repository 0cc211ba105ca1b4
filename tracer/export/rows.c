/* A row for each call, as JSON Lines or as CSV, for a data frame or a database. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/calls.h"
#include "export/export.h"
#include "view/values.h"

#define COLUMNS \
	"id,parent,depth,start_ns,total_ns,self_ns,run,pid,thread,function,site,resumed,arguments,result,text"
#define VALUE_NAME_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%+->.()*: "

struct rows {
	const struct selection *selection;
	bool is_csv;
	struct call_reader reader;
	char **locations; /* by site; or NULL */
	/* These parts of a row are rendered only once. */
	byte_buffer *by_site, of_thread;
	size_t thread; /* that the second is of */
};

/* What goes before a column that is not the first. */
#define OUT_LEAD(rows, name) ((rows)->is_csv ? out_text(",") : out_text(",\"" name "\":"))

static void begin_capture(byte_buffer *text)
{
	output_flush();
	text->count = 0;
	output.capture = text;
}

static void end_capture(void)
{
	output_flush();
	output.capture = NULL;
}

static void print_text(const struct rows *rows, const char *text)
{
	if (!rows->is_csv)
		json_known_string(&JSON_INLINE, NULL, text ?: "");
	else if (text)
		print_csv_text(text);
}

static void render_site(struct rows *rows, const struct call *call)
{
	begin_capture(&rows->by_site[call->site]);
	OUT_LEAD(rows, "function");
	print_text(rows, rows->selection->names.functions.items[call->function].label);
	OUT_LEAD(rows, "site");
	print_text(rows, rows->locations[call->site]);
	OUT_LEAD(rows, "resumed");
	end_capture();
}

static void render_thread(struct rows *rows)
{
	const struct trace *trace = rows->selection->trace;
	const uint32_t thread = rows->selection->threads.items[rows->thread = rows->reader.thread];

	begin_capture(&rows->of_thread);
	OUT_LEAD(rows, "run");
	out_number(trace_thread_process(trace, thread)->run, 0);
	OUT_LEAD(rows, "pid");
	out_number(trace_thread_process(trace, thread)->pid, 0);
	OUT_LEAD(rows, "thread");
	out_number(trace->threads.items[thread].tid, 0);
	end_capture();
}

/* A trace's names may hold anything, and one from 0.1.0 has none. */
static void print_arguments(struct cursor items, char *const *names)
{
	struct json json = JSON_INLINE;
	struct recorded_value value;

	json_open(&json, NULL, '{');
	for (unsigned position = 1; value_take(&items, &value); position++) {
		const bool is_named =
			names && *names && !names_result(*names) && **names != *ALL_ARGUMENTS;
		const char *name = is_named ? *names++ : NULL;
		AUTO_FREE char *made_up = name && !name[strspn(name, VALUE_NAME_LETTERS)] ?
						  NULL :
						  text_format("%s%u", names ? "arg" : "", position);

		if (!name || strcmp(name, "...") != 0)
			json_typed_value(&json, made_up ?: name, &value);
	}
	json_close(&json, '}');
}

static void print_result(struct cursor items, char *const *names)
{
	const struct recorded_value result = value_at(items, 0);

	json_typed_value(&JSON_INLINE, NULL, &result);
}

static bool has_values(struct cursor items)
{
	return value_take(&items, &(struct recorded_value){ 0 });
}

/* A cell of CSV has the JSON too, so a string there is in quotes of its own. */
static void print_json_cell(struct rows *rows, void (*print)(struct cursor, char *const *),
			    struct cursor items, char *const *names)
{
	AUTO_FREE byte_buffer text = { 0 };

	if (!has_values(items))
		return out_text(rows->is_csv ? "" : "null");
	if (!rows->is_csv)
		return print(items, names);
	begin_capture(&text);
	print(items, names);
	end_capture();

	const bool is_quoted = *text.items == '"' || *text.items == '{';

	out_repeat('"', is_quoted);
	vector_each(byte, &text)
		out_repeat((char)*byte, 1 + (*byte == '"'));
	out_repeat('"', is_quoted);
}

static void print_values(struct rows *rows, const struct call *call)
{
	const struct trace *trace = rows->selection->trace;
	char *const *names = trace->values_by_function[trace->sites.items[call->site].function];
	const struct cursor entry = rows->reader.entry_items, exit = rows->reader.exit_items;
	AUTO_FREE byte_buffer both = { 0 };

	put_bytes(&both, entry.at, cursor_left(&entry));
	put_bytes(&both, exit.at, cursor_left(&exit));

	AUTO_FREE char *text = values_text(cursor_over(both.items, both.count));

	OUT_LEAD(rows, "arguments");
	print_json_cell(rows, print_arguments, entry, names);
	OUT_LEAD(rows, "result");
	print_json_cell(rows, print_result, exit, names);
	OUT_LEAD(rows, "text");
	print_text(rows, text);
}

static void print_row(struct rows *rows, const struct call *call)
{
	const struct call_reader *reader = &rows->reader;

	if (unlikely(!rows->by_site[call->site].count))
		render_site(rows, call);
	if (unlikely(rows->thread != reader->thread))
		render_thread(rows);
	if (!rows->is_csv)
		out_text("{\"id\":");
	out_number(call->number, 0);
	OUT_LEAD(rows, "parent");
	if (reader->callers.count)
		out_number(vector_last(&reader->callers).number, 0);
	else if (!rows->is_csv)
		out_text("null");
	OUT_LEAD(rows, "depth");
	out_number(reader->callers.count + 1, 0);
	OUT_LEAD(rows, "start_ns");
	out_number(call->start - MIN(call->start, rows->selection->origin), 0);
	OUT_LEAD(rows, "total_ns");
	out_number(call->total, 0);
	OUT_LEAD(rows, "self_ns");
	out_number(call->self, 0);
	out_buffer(&rows->of_thread);
	out_buffer(&rows->by_site[call->site]);
	if (call->flags & EVENT_RESUMED)
		out_text(rows->is_csv ? "1" : "true");
	else
		rows->is_csv ? out_text("0") : out_text("false");
	if (cursor_left(&reader->entry_items) || cursor_left(&reader->exit_items))
		print_values(rows, call);
	else if (rows->is_csv)
		out_text(",,,");
	rows->is_csv ? out_text("\n") : out_text("}\n");
}

static bool export_rows(const struct selection *selection, bool is_csv)
{
	const struct trace *trace = selection->trace;
	struct rows rows = { selection, is_csv, .locations = NEW_ARRAY(char *, trace->sites.count),
			     .by_site = NEW_ARRAY(byte_buffer, trace->sites.count),
			     .thread = SIZE_MAX };
	AUTO_CAVEATS caveats = caveats_of(selection, unmissed_samples(selection));

	log_caveats(&caveats, trace->path);
	vector_each(line, &trace->call_lines)
		if (line->source && !rows.locations[line->site])
			rows.locations[line->site] = text_format(
				"%s:%" PRIu64, trace->sources.items[line->source].path, line->line);
	out_text(is_csv ? COLUMNS "\n" : "");
	call_reader_init(&rows.reader, selection, READ_ANNOTATIONS);
	for (struct call call; !output.closed && call_reader_next(&rows.reader, &call);)
		print_row(&rows, &call);
	call_reader_deinit(&rows.reader);
	for (size_t site = 0; site < trace->sites.count; site++) {
		free(rows.locations[site]);
		vector_deinit(&rows.by_site[site]);
	}
	free(rows.locations);
	free(rows.by_site);
	vector_deinit(&rows.of_thread);
	return true;
}

static bool export_jsonl(const struct selection *selection, const struct export_request *request)
{
	return export_rows(selection, false);
}

static bool export_csv(const struct selection *selection, const struct export_request *request)
{
	return export_rows(selection, true);
}

DEFINE_EXPORT(jsonl, .patterns = { "*.jsonl", "*.ndjson" }, .needs = CAP_TIMELINE | CAP_CALLS);
DEFINE_EXPORT(csv, .patterns = { "*.csv" }, .needs = CAP_TIMELINE | CAP_CALLS);
