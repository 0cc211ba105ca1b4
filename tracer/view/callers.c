#include "view/callers.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "base/text.h"
#include "view/heading.h"

#define WIDEST_ALIGNED_NAME 48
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

static void print_time(uint64_t time, const struct entry *entry)
{
	out_text("  ");
	out_duration(time);
	out_text("  ");
	out_percent(time, entry->total);
}

static void print_titles(const struct callers *callers, const struct entry *entry,
			 const char *title, int width)
{
	out_style(STYLE_BOLD);
	out_format("\n        Time   Time %%%s       Calls  %-*s%s",
		   entry->is_recursive ? " With nested" : "", width, title,
		   callers->style->no_sites ? "" : "  Call site");
	out_style(STYLE_PLAIN);
	out_format("\n  ==========  =======%s  ==========  ",
		   entry->is_recursive ? "  ==========" : "");
	out_repeat('=', width ?: 20);
	out_text(callers->style->no_sites ? "\n" : "  ====================\n");
}

static void print_rest(const struct entry *entry, struct rows rest)
{
	uint64_t time = 0, calls = 0;

	for (const struct neighbour *row = rest.first; row < rest.end; row++) {
		time += row->time;
		calls += row->calls;
	}
	print_time(time, entry);
	out_number(calls, entry->is_recursive ? 24 : 12);
	out_format("  ... %s more\n", count_text((uint64_t)(rest.end - rest.first)).text);
}

static void print_table(const struct callers *callers, const struct entry *entry, struct rows rows,
			const char *title)
{
	struct rows shown = shown_rows(callers, rows);
	size_t widest = strlen(title);

	for (const struct neighbour *row = shown.first; row < shown.end; row++)
		widest = MAX(widest, strlen(neighbour_label(callers, row)));

	int width = callers->style->no_sites ? 0 : (int)MIN(widest, WIDEST_ALIGNED_NAME);

	print_titles(callers, entry, title, width);
	for (const struct neighbour *row = shown.first; row < shown.end && !output.closed; row++) {
		print_time(row->time, entry);
		if (entry->is_recursive) {
			out_text("  ");
			out_duration(row->with_nested);
		}
		out_number(row->calls, 12);
		out_format("  %-*s", width, neighbour_label(callers, row));
		if (!callers->style->no_sites) {
			AUTO_FREE char *site = neighbour_site(callers, row);

			out_format("  %s", site);
		}
		out_text("\n");
	}
	if (shown.end < rows.end)
		print_rest(entry, (struct rows){ shown.end, rows.end });
}

static void print_entry(const struct callers *callers, const struct entry *entry)
{
	out_format("\n%s", entry->function->label);
	print_source(callers->selection->trace, entry->function);
	out_format(": %s call%s, total %s, self %s\n", count_text(entry->calls).text,
		   plural(entry->calls), duration_text(entry->total).text,
		   duration_text(entry->self).text);
	if (entry->is_recursive)
		out_text(
			"# Time leaves out nested calls of this function, so that the rows add up.\n");
	print_table(callers, entry, entry->callers, "Caller");
	if (entry->callees.first == entry->callees.end)
		return;
	print_table(callers, entry, entry->callees, "Callee");
	print_time(entry->self, entry);
	out_repeat(' ', entry->is_recursive ? 24 : 12);
	out_text("  <self>\n");
}

/* Says why the files that would have placed some calls could not be read. */
static void print_obstacles(const struct callers *callers)
{
	for (size_t i = 1; i < callers->selection->trace->modules.count; i++) {
		const struct image *image = callers->neighbours.images.by_module[i];

		if (image && image->obstacle) {
			out_text("# Some call sites have no line: ");
			out_printable(image->obstacle);
			out_text("\n");
		}
	}
}

static void print_text(const struct callers *callers)
{
	const struct selection *selection = callers->selection;
	size_t rare = 0;

	vector_each(row, &callers->neighbours.all)
		rare += callers->neighbours.runs > 1 && !row->calls && !row->with_nested;
	print_command(selection->trace);
	if (callers->neighbours.runs > 1)
		out_format("# Medians of %s runs.\n", count_text(callers->neighbours.runs).text);
	print_idle_runs(selection);
	print_rare(rare, "row");
	print_filters(selection);
	print_overhead(selection);
	print_caveats(selection->trace);
	print_unused_samples(selection);
	if (!callers->style->no_sites && selection->trace->call_lines.count <= 1)
		print_lack_of_sources(selection->trace);
	print_obstacles(callers);
	for (struct entry entry = { 0 }; next_entry(callers, &entry);)
		print_entry(callers, &entry);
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

static void json_rows(const struct callers *callers, struct json *json, const char *key,
		      struct rows rows)
{
	json_open(json, key, '[');
	for (const struct neighbour *row = rows.first; row < rows.end && !output.closed; row++) {
		json_open(json, NULL, '{');
		if (row->function) {
			json_function(json, function_of(callers, row->function));
		} else {
			json_null(json, "name");
			json_null(json, "file");
			json_null(json, "line");
			json_null(json, "module");
		}
		json_number(json, "calls", row->calls);
		json_number(json, "time_ns", row->time);
		json_number(json, "with_nested_ns", row->with_nested);
		if (!callers->style->no_sites)
			json_site(callers, json, row);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_json(const struct callers *callers)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, callers->selection);
	json_overhead(&json, callers->selection);
	json_number(&json, "runs", callers->neighbours.runs);
	json_open(&json, "functions", '[');
	for (struct entry entry = { 0 }; next_entry(callers, &entry);) {
		json_open(&json, NULL, '{');
		json_function(&json, entry.function);
		json_number(&json, "calls", entry.calls);
		json_number(&json, "total_ns", entry.total);
		json_number(&json, "self_ns", entry.self);
		json_rows(callers, &json, "callers", shown_rows(callers, entry.callers));
		json_rows(callers, &json, "callees", shown_rows(callers, entry.callees));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

void print_callers(const struct callers *callers)
{
	if (callers->style->format == FORMAT_JSON)
		print_json(callers);
	else
		print_text(callers);
}
