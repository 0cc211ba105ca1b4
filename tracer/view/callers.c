#include "view/callers.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "analysis/read/counts.h"
#include "view/heading.h"

#define NO_CALLS UINT64_MAX
#define NO_CALLER "<no traced caller>"

static int compare_locations(const struct call_edge *a, const struct call_edge *b)
{
	return strcmp(a->origin.location.file ?: "", b->origin.location.file ?: "") ?:
		       COMPARE(a->origin.location.line, b->origin.location.line) ?:
		       COMPARE(a->origin.module, b->origin.module)		 ?:
		       COMPARE(a->origin.address, b->origin.address);
}

static int compare_keys(const struct call_edge *a, const struct call_edge *b, enum arc_order order)
{
	switch (order) {
	case ARCS_BY_TIME:
		return COMPARE(b->time, a->time);
	case ARCS_BY_CALLS:
		return COMPARE(b->calls, a->calls);
	case ARCS_BY_SITE:
		return compare_locations(a, b);
	default:
		return 0;
	}
}

/* Functions are numbered in the order of their names. */
static int compare_rows(const void *left, const void *right, void *order)
{
	const struct call_edge *a = left, *b = right;

	return COMPARE(a->subject, b->subject)			    ?:
		       COMPARE(a->is_callee, b->is_callee)	    ?:
		       compare_keys(a, b, *(enum arc_order *)order) ?:
		       COMPARE(a->function, b->function)	    ?:
		       compare_locations(a, b)			    ?:
		       COMPARE(a->origin.flags, b->origin.flags);
}

static bool refuse(const struct selection *selection, const char *name, const bool *wanted)
{
	subject_refuse(selection, name);
	if (selection->threads.count && !memchr(wanted, true, selection->names.functions.count))
		log_message(
			"if '%s' was always inlined, it has no calls, but 'ftr annotate' shows where it went",
			name);
	return false;
}

void callers_sort(struct callers *callers)
{
	enum arc_order order = callers->style->order;

	qsort_r(callers->edges.all.items, callers->edges.all.count, sizeof(struct call_edge),
		compare_rows, &order);
}

bool callers_init(struct callers *callers, const struct selection *selection,
		  const struct callers_style *style)
{
	AUTO_FREE bool *wanted = subject_functions(&selection->names, style->function);
	struct call_edges *edges = &callers->edges;

	*callers = (struct callers){ .selection = selection, .style = style };
	if (!call_edges_init(edges, selection, wanted, !style->no_sites))
		return false;
	if (!edges->all.count)
		return refuse(selection, style->function, wanted);
	callers_sort(callers);
	return true;
}

void callers_deinit(struct callers *callers)
{
	if (callers->selection)
		call_edges_deinit(&callers->edges);
}

static const struct logical_function *function_of(const struct callers *callers, uint32_t number)
{
	return &callers->selection->names.functions.items[number];
}

bool callers_next_entry(const struct callers *callers, struct callers_entry *entry)
{
	const struct call_edge *first = entry->callees.end ?: callers->edges.all.items;
	const struct call_edge *last = &vector_last(&callers->edges.all), *row = first;
	const struct metrics *figures = &callers->edges.arcs.functions;

	if (!first || first > last)
		return false;
	*entry = (struct callers_entry){ .function = function_of(callers, first->subject),
					 .callers = { first, first },
					 .calls = calls_of(figures, first->subject),
					 .total = total_of(figures, first->subject),
					 .self = self_of(figures, first->subject) };
	for (; row <= last && row->subject == first->subject; row++) {
		entry->is_recursive |= row->time != row->with_nested;
		entry->callers.end += !row->is_callee;
	}
	entry->callees = (struct arc_range){ entry->callers.end, row };
	return true;
}

static const char *kind_of(const struct call_edge *row)
{
	return row->is_sampled			? "sampled" :
	       row->origin.flags & SITE_INLINED ? "inlined" :
	       row->origin.flags & SITE_TAIL	? "tail call" :
	       row->origin.flags & SITE_SIGNAL	? "signal" :
						  "";
}

const char *arc_label(const struct callers *callers, const struct call_edge *row)
{
	return row->function ? function_of(callers, row->function)->label : NO_CALLER;
}

char *arc_site(const struct callers *callers, const struct call_edge *row)
{
	const struct trace *trace = callers->selection->trace;
	AUTO_FREE char *source =
		location_text(trace, row->origin.location.file, row->origin.location.line);

	if (row->origin.is_pooled || row->is_sampled)
		return text_copy(row->is_sampled ? "[sampled]" : "several sites");
	if (!source && row->origin.module) {
		AUTO_FREE char *module = text_printable(
			text_basename(trace->modules.items[row->origin.module].path));

		source = text_format("%s+0x%" PRIx64, module, row->origin.address);
	}
	return *kind_of(row) ? text_format("%s [%s]", source ?: "?", kind_of(row)) :
			       text_copy(source ?: "?");
}

static void json_site(const struct callers *callers, struct json *json, const struct call_edge *row)
{
	json_open(json, "site", '{');
	json_known_string(json, "file", row->origin.location.file ?: "");
	json_known_number(json, "line", row->origin.location.line);
	json_known_string(json, "module",
			  callers->selection->trace->modules.items[row->origin.module].path);
	json_known_number(json, "address", row->origin.address);
	json_known_string(json, "kind", kind_of(row));
	json_close(json, '}');
}

/* A row of text that sums other rows, or stands for self time, has no arc. */
struct table_line {
	const struct call_edge *arc;
	uint64_t time, calls;
	const char *label;
};

static void put_row(struct table *table, const struct callers *callers,
		    const struct callers_entry *entry, const char *title, struct table_line line)
{
	static const char *const identity[] = { "name", "file", "line", "module" };
	const struct call_edge *arc = line.arc;
	const bool has_sites = !callers->style->no_sites;
	struct json *json = table_row(table);
	const bool is_timeless =
		arc && !json &&
		selection_lists_counts(callers->selection,
				       arc->is_callee ? arc->subject : arc->function);
	AUTO_FREE char *site =
		arc && has_sites && !json && !is_timeless ? arc_site(callers, arc) : NULL;

	if (arc && arc->function)
		json_function(json, function_of(callers, arc->function));
	for (size_t i = 0; arc && !arc->function && i < COUNT_OF(identity); i++)
		json_null(json, identity[i]);
	TABLE_PUT(table, DURATION, CELL(.number = line.time, .is_blank = is_timeless), "Time",
		  "time_ns");
	TABLE_PUT(table, SHARE,
		  CELL(.number = MIN(line.time, entry->total), .whole = entry->total,
		       .is_blank = is_timeless),
		  "Time %");
	TABLE_PUT(table, DURATION, CELL(.number = arc ? arc->with_nested : 0, .is_blank = !arc),
		  entry->is_recursive ? "With nested" : NULL, "with_nested_ns");
	TABLE_PUT(table, NUMBER,
		  CELL(.number = line.calls, .is_blank = line.calls == NO_CALLS,
		       .is_missing = arc && arc->is_sampled),
		  "Calls", "calls");
	table_text(table, line.label, title);
	table_text(table, site, has_sites ? "Call site" : NULL);
	if (arc && has_sites)
		json_site(callers, json, arc);
}

/* Text ends with rows for what was left out and for self time, so that the times add up. */
static void print_table(const struct callers *callers, struct document *document,
			const struct callers_entry *entry, bool of_callees)
{
	const struct arc_range rows = of_callees ? entry->callees : entry->callers;
	const uint64_t count = (uint64_t)(rows.end - rows.first),
		       shown = MIN(count, callers->style->top ?: count);
	const char *title = of_callees ? "Callee" : "Caller";
	const bool is_text = document->format == FORMAT_TEXT;
	AUTO_FREE char *more = text_format("... %s more", count_text(count - shown).text);
	struct table_line rest = { .label = more };

	out_text(is_text && count ? "\n" : "");

	struct table *table = table_open(document, of_callees ? "callees" : "callers", TABLE_RULED);

	for (const struct call_edge *arc = rows.first; arc < rows.end && !output.closed; arc++) {
		if (arc < rows.first + shown) {
			put_row(table, callers, entry, title,
				(struct table_line){ arc, arc->time, arc->calls,
						     arc_label(callers, arc) });
		} else {
			rest.time += arc->time;
			rest.calls += arc->calls;
		}
	}
	if (is_text && shown < count)
		put_row(table, callers, entry, title, rest);
	if (is_text && count && of_callees)
		put_row(table, callers, entry, title,
			(struct table_line){ NULL, entry->self, NO_CALLS, "<self>" });
	table_close(table);
}

static void print_entry(const struct callers *callers, struct document *document,
			const struct callers_entry *entry)
{
	struct json *json = document_json(document);
	AUTO_FREE char *source = definition_text(callers->selection->trace, entry->function);

	json_open(json, NULL, '{');
	json_function(json, entry->function);
	json_number(json, "calls", entry->calls);
	json_amount(json, "total_ns", entry->total);
	json_amount(json, "self_ns", entry->self);
	out_text(json ? "" : "\n");
	document_line(document, "%s%s%s%s: %s, total %s, self %s", entry->function->label,
		      source ? " [" : "", source ?: "", source ? "]" : "",
		      counted(entry->calls, "call").text, amount_text(entry->total).text,
		      amount_text(entry->self).text);
	if (entry->is_recursive)
		document_line(
			document,
			"# Time leaves out nested calls of this function, so that the rows add up.");
	print_table(callers, document, entry, false);
	print_table(callers, document, entry, true);
	json_close(json, '}');
}

static void add_summary(struct document *document, const struct callers *callers)
{
	size_t rare = 0;

	vector_each(row, &callers->edges.all)
		rare += callers->edges.runs > 1 && !row->is_sampled && !row->calls &&
			!row->with_nested;
	add_command(document, callers->selection->trace);
	add_medians(document, callers->selection, callers->edges.runs, false);
	add_rare(document, rare, "row");
}

/* Says why some calls have no line: there are none in the trace, or a file could not be read. */
static void add_obstacles(struct document *document, const struct callers *callers)
{
	const struct trace *trace = callers->selection->trace;

	if (!callers->style->no_sites && trace->call_lines.count <= 1)
		add_lack_of_sources(document, trace);
	for (size_t i = 1; i < trace->modules.count; i++) {
		const struct image *image = callers->edges.images.by_module[i];

		if (image && image->obstacle)
			document_remark(document, "Some call sites have no line: %s",
					image->obstacle);
	}
}

void print_callers(const struct callers *callers)
{
	struct document document = { .format = callers->style->format };
	struct json *json = document_json(&document);

	add_summary(&document, callers);
	add_obstacles(&document, callers);
	document_heading(&document, callers->selection, 0);
	json_number(json, "runs", callers->edges.runs);
	json_open(json, "functions", '[');
	for (struct callers_entry entry = { 0 }; callers_next_entry(callers, &entry);)
		print_entry(callers, &document, &entry);
	json_close(json, ']');
	document_end(&document);
}
