#include "view/callers.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "base/text.h"
#include "view/heading.h"

#define NO_CALLER "<no traced caller>"

struct rows {
	const struct neighbour *first, *end;
};

struct entry {
	const struct logical_function *function;
	struct rows callers, callees;
	uint64_t calls, total, self;
	bool is_recursive;
};

static int compare_places(const struct neighbour *a, const struct neighbour *b)
{
	return strcmp(a->place.file ?: "", b->place.file ?: "") ?:
		       COMPARE(a->place.line, b->place.line) ?:
		       COMPARE(a->module, b->module)	     ?:
							       COMPARE(a->address, b->address);
}

static int compare_keys(const struct neighbour *a, const struct neighbour *b,
			enum neighbour_order order)
{
	switch (order) {
	case NEIGHBOURS_BY_TIME:
		return COMPARE(b->time, a->time);
	case NEIGHBOURS_BY_CALLS:
		return COMPARE(b->calls, a->calls);
	case NEIGHBOURS_BY_SITE:
		return compare_places(a, b);
	default:
		return 0;
	}
}

/* Functions are numbered in the order of their names. */
static int compare_rows(const void *left, const void *right, void *order)
{
	const struct neighbour *a = left, *b = right;

	return COMPARE(a->subject, b->subject)				  ?:
		       COMPARE(a->is_callee, b->is_callee)		  ?:
		       compare_keys(a, b, *(enum neighbour_order *)order) ?:
		       COMPARE(a->function, b->function)		  ?:
		       compare_places(a, b)				  ?:
		       COMPARE(a->flags, b->flags);
}

static bool refuse(const struct selection *selection, const char *name, const bool *wanted)
{
	subject_refuse(selection, name);
	if (!memchr(wanted, true, selection->names.functions.count))
		log_message(
			"if '%s' was always inlined, it has no calls, but 'ftr annotate' shows where it went",
			name);
	return false;
}

void callers_sort(struct callers *callers)
{
	enum neighbour_order order = callers->style->order;

	qsort_r(callers->neighbours.all.items, callers->neighbours.all.count,
		sizeof(struct neighbour), compare_rows, &order);
}

bool callers_init(struct callers *callers, const struct selection *selection,
		  const struct callers_style *style)
{
	AUTO_FREE bool *wanted = subject_functions(&selection->names, style->function);
	struct neighbours *neighbours = &callers->neighbours;

	*callers = (struct callers){ .selection = selection, .style = style };
	neighbours_init(neighbours, selection, wanted, !style->no_sites);
	if (!neighbours->all.count)
		return refuse(selection, style->function, wanted);
	callers_sort(callers);
	return true;
}

void callers_deinit(struct callers *callers)
{
	if (callers->selection)
		neighbours_deinit(&callers->neighbours);
}

static const struct logical_function *function_of(const struct callers *callers, uint32_t number)
{
	return &callers->selection->names.functions.items[number];
}

/* Moves on from the entry before, which is all zero at first. */
static bool next_entry(const struct callers *callers, struct entry *entry)
{
	const struct neighbour *first = entry->callees.end ?: callers->neighbours.all.items;
	const struct neighbour *last = &vector_last(&callers->neighbours.all), *row = first;

	if (!first || first > last)
		return false;
	*entry = (struct entry){ .function = function_of(callers, first->subject),
				 .callers = { first, first } };
	for (; row <= last && row->subject == first->subject; row++) {
		entry->is_recursive |= row->time != row->with_nested;
		if (row->is_callee)
			continue;
		entry->callers.end++;
		entry->calls += row->calls;
		entry->total += row->time;
		entry->self += row->self;
	}
	entry->callees = (struct rows){ entry->callers.end, row };
	return true;
}

static struct rows shown_rows(const struct callers *callers, struct rows rows)
{
	if (callers->style->top && callers->style->top < (uint64_t)(rows.end - rows.first))
		rows.end = rows.first + callers->style->top;
	return rows;
}

static const char *kind_of(const struct neighbour *row)
{
	return row->flags & SITE_INLINED ? "inlined" :
	       row->flags & SITE_TAIL	 ? "tail call" :
	       row->flags & SITE_SIGNAL	 ? "signal" :
					   "";
}

const char *neighbour_label(const struct callers *callers, const struct neighbour *row)
{
	return row->function ? function_of(callers, row->function)->label : NO_CALLER;
}

char *neighbour_site(const struct callers *callers, const struct neighbour *row)
{
	const struct trace *trace = callers->selection->trace;
	AUTO_FREE char *source =
		definition_text(trace, &(struct logical_function){ .file = row->place.file ?: "",
								   .line = row->place.line });

	if (row->is_pooled)
		return text_copy("several sites");
	if (!source && row->module) {
		AUTO_FREE char *module =
			text_printable(text_basename(trace->modules.items[row->module].path));

		source = text_format("%s+0x%" PRIx64, module, row->address);
	}
	return *kind_of(row) ? text_format("%s [%s]", source ?: "?", kind_of(row)) :
			       text_copy(source ?: "?");
}

static void json_site(const struct callers *callers, struct json *json, const struct neighbour *row)
{
	json_open(json, "site", '{');
	json_known_string(json, "file", row->place.file ?: "");
	json_known_number(json, "line", row->place.line);
	json_known_string(json, "module",
			  callers->selection->trace->modules.items[row->module].path);
	json_known_number(json, "address", row->address);
	json_known_string(json, "kind", kind_of(row));
	json_close(json, '}');
}

static void add_row(struct table *table, const struct callers *callers, const struct entry *entry,
		    const struct neighbour *row)
{
	struct json *json = table_begin_row(table);
	AUTO_FREE char *site =
		json || callers->style->no_sites ? NULL : neighbour_site(callers, row);
	static const char *const identity[] = { "name", "file", "line", "module" };

	if (json && row->function)
		json_function(json, function_of(callers, row->function));
	for (size_t i = 0; json && !row->function && i < COUNT_OF(identity); i++)
		json_null(json, identity[i]);
	TABLE_ROW(table, NUMBER_CELL(row->time),
		  SHARE_CELL(MIN(row->time, entry->total), entry->total),
		  NUMBER_CELL(row->with_nested), NUMBER_CELL(row->calls),
		  TEXT_CELL(neighbour_label(callers, row)), TEXT_CELL(site));
	if (json && !callers->style->no_sites)
		json_site(callers, json, row);
}

/* Text ends with rows for what was left out and for self time, so that the times add up. */
static void add_sum(struct table *table, const struct entry *entry, uint64_t time,
		    struct cell calls, const char *label)
{
	TABLE_ROW(table, NUMBER_CELL(time), SHARE_CELL(MIN(time, entry->total), entry->total),
		  BLANK_CELL, calls, TEXT_CELL(label), BLANK_CELL);
}

static void add_rest(struct table *table, const struct entry *entry, struct rows rest)
{
	AUTO_FREE char *label =
		text_format("... %s more", count_text((uint64_t)(rest.end - rest.first)).text);
	uint64_t time = 0, calls = 0;

	for (const struct neighbour *row = rest.first; row < rest.end; row++) {
		time += row->time;
		calls += row->calls;
	}
	add_sum(table, entry, time, NUMBER_CELL(calls), label);
}

static void print_table(const struct callers *callers, struct document *document,
			const struct entry *entry, bool of_callees)
{
	const struct column columns[] = {
		{ COLUMN_DURATION, "Time", .key = "time_ns" },
		{ COLUMN_SHARE, .title = "Time %" },
		{ COLUMN_DURATION, entry->is_recursive ? "With nested" : NULL,
		  .key = "with_nested_ns" },
		{ COLUMN_NUMBER, "Calls", .key = "calls" },
		{ COLUMN_TEXT, .title = of_callees ? "Callee" : "Caller" },
		{ COLUMN_TEXT, .title = callers->style->no_sites ? NULL : "Call site" },
	};
	const struct rows rows = of_callees ? entry->callees : entry->callers;
	const struct rows shown = shown_rows(callers, rows);
	const bool is_text = document->format == FORMAT_TEXT;

	if (is_text && of_callees && rows.first == rows.end)
		return;
	out_text(is_text ? "\n" : "");

	struct table *table = table_open(document, of_callees ? "callees" : "callers", columns,
					 COUNT_OF(columns), TABLE_RULED);

	for (const struct neighbour *row = shown.first; row < shown.end && !output.closed; row++)
		add_row(table, callers, entry, row);
	if (is_text && shown.end < rows.end)
		add_rest(table, entry, (struct rows){ shown.end, rows.end });
	if (is_text && of_callees)
		add_sum(table, entry, entry->self, BLANK_CELL, "<self>");
	table_close(table);
}

static void print_entry(const struct callers *callers, struct document *document,
			const struct entry *entry)
{
	struct json *json = document_json(document);

	if (json) {
		json_open(json, NULL, '{');
		json_function(json, entry->function);
		json_number(json, "calls", entry->calls);
		json_number(json, "total_ns", entry->total);
		json_number(json, "self_ns", entry->self);
	} else {
		out_format("\n%s", entry->function->label);
		print_source(callers->selection->trace, entry->function);
		out_format(": %s call%s, total %s, self %s\n", count_text(entry->calls).text,
			   plural(entry->calls), duration_text(entry->total).text,
			   duration_text(entry->self).text);
		if (entry->is_recursive)
			out_text(
				"# Time leaves out nested calls of this function, so that the rows add up.\n");
	}
	print_table(callers, document, entry, false);
	print_table(callers, document, entry, true);
	if (json)
		json_close(json, '}');
}

static void print_summary(const struct callers *callers)
{
	size_t rare = 0;

	vector_each(row, &callers->neighbours.all)
		rare += callers->neighbours.runs > 1 && !row->calls && !row->with_nested;
	print_command(callers->selection->trace);
	if (callers->neighbours.runs > 1)
		out_format("# Medians of %s runs.\n", count_text(callers->neighbours.runs).text);
	print_rare(rare, "row");
}

/* Says why some calls have no line: there are none in the trace, or a file could not be read. */
static void print_obstacles(const struct callers *callers)
{
	const struct trace *trace = callers->selection->trace;

	if (!callers->style->no_sites && trace->call_lines.count <= 1)
		print_lack_of_sources(trace);
	for (size_t i = 1; i < trace->modules.count; i++) {
		const struct image *image = callers->neighbours.images.by_module[i];

		if (image && image->obstacle) {
			out_text("# Some call sites have no line: ");
			out_printable(image->obstacle);
			out_text("\n");
		}
	}
}

void print_callers(const struct callers *callers)
{
	struct document document = { .format = callers->style->format };
	struct json *json = document_json(&document);

	if (!json)
		print_summary(callers);
	document_heading(&document, callers->selection, 0);
	if (json) {
		json_number(json, "runs", callers->neighbours.runs);
		json_open(json, "functions", '[');
	} else {
		print_obstacles(callers);
	}
	for (struct entry entry = { 0 }; next_entry(callers, &entry);)
		print_entry(callers, &document, &entry);
	if (json)
		json_close(json, ']');
	document_end(&document);
}
