#include "view/pairs.h"

#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "view/heading.h"

/* Some of the pairs of two calls, the most frequent first. */
struct pair_list {
	VECTOR(struct pair) rows;
	uint64_t count; /* of all rows */
	uint64_t alone; /* calls with no other call on that side */
};

static void list_add(struct pair_list *list, struct pair pair)
{
	if (!pair.first || !pair.second) {
		list->alone += pair.count;
	} else if (pair.count) {
		vector_push(&list->rows, pair);
		list->count += pair.count;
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

static void json_member(const struct pairs_view *view, struct json *json, const char *key,
			uint32_t function)
{
	json_open(json, key, '{');
	json_function(json, function_of(view, function));
	json_close(json, '}');
}

static void print_table(const struct pairs_view *view, struct document *document,
			const struct pair_list *list, enum members members, const char *title,
			const char *key)
{
	struct table *table = table_open(document, key, TABLE_RULED);
	const size_t shown = MIN(list->rows.count, view->style->top);
	const struct pair blank = { 0 };
	uint64_t running = 0;

	table_titles(table);
	for (size_t i = 0; i <= shown && !output.closed; i++) {
		const struct pair *pair = i ? &list->rows.items[i - 1] : &blank;
		const struct logical_function *named =
			function_of(view, members & FIRST ? pair->first : pair->second);
		struct json *json = table_row(table);

		if (members == BOTH) {
			json_member(view, json, "first", pair->first);
			json_member(view, json, "second", pair->second);
		} else {
			json_function(json, named);
		}
		running += pair->count;
		table_number(table, pair->count, "Count", "count");
		table_share(table, pair->count, list->count, "Share", "percent");
		table_share(table, running, list->count, "Cum %", "cum_percent");
		table_text(table, named->label, title);
		table_text(table, function_of(view, pair->second)->label,
			   members == BOTH ? "Then" : NULL);
	}
	table_close(table);
	if (shown < list->rows.count)
		document_line(document, "# %s more, with %s; --top N or --all shows them.",
			      count_text(list->rows.count - shown).text,
			      percent_text(list->count - running, list->count).text);
}

static void print_all(const struct pairs_view *view, struct document *document)
{
	AUTO_FREE struct pair_list list = { 0 };
	struct json *json = document_json(document);

	vector_each(pair, &view->pairs.all)
		list_add(&list, *pair);
	json_number(json, "count", list.count);
	json_number(json, "distinct", list.rows.count);
	print_table(view, document, &list, BOTH, "First", "pairs");
}

static void print_subject(const struct pairs_view *view, struct document *document,
			  uint32_t subject)
{
	AUTO_FREE struct pair_list before = { 0 };
	AUTO_FREE struct pair_list after = { 0 };
	struct json *json = document_json(document);

	vector_each(pair, &view->pairs.all) {
		if (pair->second == subject)
			list_add(&before, *pair);
		if (pair->first == subject)
			list_add(&after, *pair);
	}

	uint64_t calls = before.count + before.alone;

	json_open(json, NULL, '{');
	json_function(json, function_of(view, subject));
	json_number(json, "calls", calls);
	json_number(json, "first_calls", before.alone);
	json_number(json, "last_calls", after.alone);
	if (!json)
		out_format("\n%s: %s; %s came first under the parent, and %s last\n\n",
			   function_of(view, subject)->label, counted(calls, "call").text,
			   count_text(before.alone).text, count_text(after.alone).text);
	print_table(view, document, &before, FIRST, "Predecessor", "predecessors");
	out_text(json ? "" : "\n");
	print_table(view, document, &after, SECOND, "Successor", "successors");
	json_close(json, '}');
}

static void add_summary(struct document *document, const struct pairs_view *view)
{
	AUTO_FREE struct pair_list list = { 0 };
	size_t rare = 0;

	vector_each(pair, &view->pairs.all) {
		rare += pair->first && pair->second && !pair->count;
		list_add(&list, *pair);
	}
	add_command(document, view->selection->trace);
	if (!view->style->function)
		document_title(document, "%s of consecutive calls under one parent, %s distinct",
			       counted(list.count, "pair").text, count_text(list.rows.count).text);
	add_medians(document, view->selection, view->pairs.runs, false);
	add_rare(document, rare, "pair");
}

void print_pairs(const struct pairs_view *view)
{
	struct document document = { .format = view->style->format };
	struct json *json = document_json(&document);

	add_summary(&document, view);
	document_heading(&document, view->selection,
			 CAVEAT_OVERHEAD | unmissed_samples(view->selection));
	json_number(json, "runs", view->pairs.runs);
	if (!view->style->function)
		print_all(view, &document);
	else
		json_open(json, "functions", '[');
	vector_each(subject, &view->subjects)
		print_subject(view, &document, *subject);
	if (view->style->function)
		json_close(json, ']');
	document_end(&document);
}
