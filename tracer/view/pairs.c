#include "view/pairs.h"

#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "base/text.h"
#include "view/heading.h"

#define WIDEST_ALIGNED_NAME 48

/* Some of the pairs of two calls, the most frequent first. */
struct table {
	VECTOR(struct pair) rows;
	uint64_t count; /* of all rows */
	uint64_t alone; /* calls with no other call on that side */
};

static void table_add(struct table *table, struct pair pair)
{
	if (!pair.first || !pair.second) {
		table->alone += pair.count;
	} else if (pair.count) {
		vector_push(&table->rows, pair);
		table->count += pair.count;
	}
}

bool pairs_view_init(struct pairs_view *view, const struct selection *selection,
		     const struct pairs_style *style)
{
	AUTO_FREE bool *wanted = subject_functions(&selection->names, style->function);

	*view = (struct pairs_view){ .selection = selection, .style = style };
	pairs_init(&view->pairs, selection);
	if (!wanted)
		return true;
	vector_each(pair, &view->pairs.all) {
		if (wanted[pair->second])
			vector_push(&view->subjects, pair->second);
		wanted[pair->second] = false;
	}
	return view->subjects.count || subject_refuse(selection, style->function);
}

void pairs_view_deinit(struct pairs_view *view)
{
	pairs_deinit(&view->pairs);
	vector_deinit(&view->subjects);
}

/* Which members of a pair a table names. */
enum members {
	FIRST = 1 << 0,
	SECOND = 1 << 1,
	BOTH = FIRST | SECOND,
};

static const struct logical_function *function_of(const struct pairs_view *view, uint32_t number)
{
	return &view->selection->names.functions.items[number];
}

static size_t shown_rows(const struct pairs_view *view, const struct table *table)
{
	return MIN(table->rows.count, view->style->top);
}

static void print_table(const struct pairs_view *view, const struct table *table,
			enum members members, const char *title)
{
	size_t shown = shown_rows(view, table), width = strlen(title);
	uint64_t running = 0;

	for (size_t i = 0; members == BOTH && i < shown; i++)
		width = MAX(width, strlen(function_of(view, table->rows.items[i].first)->label));
	width = MIN(width, WIDEST_ALIGNED_NAME);
	out_style(STYLE_BOLD);
	out_format("       Count    Share    Cum %%  %-*s%s", (int)width, title,
		   members == BOTH ? "  Then" : "");
	out_style(STYLE_PLAIN);
	out_text("\n  ==========  =======  =======  ====================\n");
	for (size_t i = 0; i < shown && !output.closed; i++) {
		const struct pair *pair = &table->rows.items[i];

		out_number(pair->count, 12);
		out_text("  ");
		out_percent(pair->count, table->count);
		out_text("  ");
		out_percent(running += pair->count, table->count);
		if (members & FIRST)
			out_format("  %-*s", members == BOTH ? (int)width : 0,
				   function_of(view, pair->first)->label);
		if (members & SECOND)
			out_format("  %s", function_of(view, pair->second)->label);
		out_text("\n");
	}
	if (shown < table->rows.count)
		out_format("# %s more, with %s; --top N or --all shows them.\n",
			   count_text(table->rows.count - shown).text,
			   percent_text(table->count - running, table->count).text);
}

static void json_member(const struct pairs_view *view, struct json *json, const char *key,
			uint32_t function)
{
	json_open(json, key, '{');
	json_function(json, function_of(view, function));
	json_close(json, '}');
}

static void json_table(const struct pairs_view *view, struct json *json, const struct table *table,
		       enum members members, const char *key)
{
	uint64_t running = 0;

	json_open(json, key, '[');
	for (size_t i = 0; i < shown_rows(view, table) && !output.closed; i++) {
		const struct pair *pair = &table->rows.items[i];

		json_open(json, NULL, '{');
		if (members == BOTH) {
			json_member(view, json, "first", pair->first);
			json_member(view, json, "second", pair->second);
		} else {
			json_function(json, function_of(view, members == FIRST ? pair->first :
										 pair->second));
		}
		json_number(json, "count", pair->count);
		json_percent(json, "percent", pair->count, table->count);
		json_percent(json, "cum_percent", running += pair->count, table->count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* In text if json is NULL, as in the next. */
static void print_all(const struct pairs_view *view, struct json *json)
{
	AUTO_FREE struct table table = { 0 };

	vector_each(pair, &view->pairs.all)
		table_add(&table, *pair);
	if (json) {
		json_number(json, "count", table.count);
		json_number(json, "distinct", table.rows.count);
		json_table(view, json, &table, BOTH, "pairs");
		return;
	}
	out_format("# %s pair%s of consecutive calls under one parent, %s distinct\n",
		   count_text(table.count).text, plural(table.count),
		   count_text(table.rows.count).text);
	print_table(view, &table, BOTH, "First");
}

static void print_subject(const struct pairs_view *view, struct json *json, uint32_t subject)
{
	AUTO_FREE struct table before = { 0 };
	AUTO_FREE struct table after = { 0 };

	vector_each(pair, &view->pairs.all) {
		if (pair->second == subject)
			table_add(&before, *pair);
		if (pair->first == subject)
			table_add(&after, *pair);
	}

	uint64_t calls = before.count + before.alone;

	if (json) {
		json_open(json, NULL, '{');
		json_function(json, function_of(view, subject));
		json_number(json, "calls", calls);
		json_number(json, "first_calls", before.alone);
		json_number(json, "last_calls", after.alone);
		json_table(view, json, &before, FIRST, "predecessors");
		json_table(view, json, &after, SECOND, "successors");
		json_close(json, '}');
		return;
	}
	out_format("\n%s: %s call%s; %s came first under the parent, and %s last\n\n",
		   function_of(view, subject)->label, count_text(calls).text, plural(calls),
		   count_text(before.alone).text, count_text(after.alone).text);
	print_table(view, &before, FIRST, "Predecessor");
	out_text("\n");
	print_table(view, &after, SECOND, "Successor");
}

static void print_text(const struct pairs_view *view)
{
	size_t rare = 0;

	vector_each(pair, &view->pairs.all)
		rare += pair->first && pair->second && !pair->count;
	print_command(view->selection->trace);
	if (view->pairs.runs > 1)
		out_format("# Medians of %s runs.\n", count_text(view->pairs.runs).text);
	print_idle_runs(view->selection);
	print_rare(rare, "pair");
	print_filters(view->selection);
	print_caveats(view->selection->trace);
	if (!view->selection->threads.count)
		print_unused_samples(view->selection);
	if (!view->style->function)
		print_all(view, NULL);
	vector_each(subject, &view->subjects)
		print_subject(view, NULL, *subject);
}

static void print_json(const struct pairs_view *view)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, view->selection);
	json_number(&json, "runs", view->pairs.runs);
	if (view->style->function) {
		json_open(&json, "functions", '[');
		vector_each(subject, &view->subjects)
			print_subject(view, &json, *subject);
		json_close(&json, ']');
	} else {
		print_all(view, &json);
	}
	json_close(&json, '}');
}

void print_pairs(const struct pairs_view *view)
{
	if (view->style->format == FORMAT_JSON)
		print_json(view);
	else
		print_text(view);
}
