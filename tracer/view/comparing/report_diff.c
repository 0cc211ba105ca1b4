#include "view/comparing/report_diff.h"

#include <math.h>
#include <stdio.h>

#include "view/heading.h"

struct joined_row {
	const struct report_row *sides[2]; /* either may be NULL */
	const char *label;
};

struct joining {
	const struct report *reports[2];
	VECTOR(struct joined_row) rows;
};

/* A share is in percent. */
static double figure_of(const struct joining *joining, const struct joined_row *row, int side,
			int field)
{
	const struct cell cell =
		row->sides[side] ? report_cell(joining->reports[side], row->sides[side], field) :
				   (struct cell){ 0 };

	return report_fields[field].type == COLUMN_SHARE ?
		       100 * (double)cell.number / (double)(cell.whole ?: 1) :
		       (double)cell.number;
}

static double change_of(const struct joining *joining, const struct joined_row *row, int field)
{
	return figure_of(joining, row, 1, field) - figure_of(joining, row, 0, field);
}

static int by_keys(const void *left, const void *right, void *context)
{
	const struct joining *joining = context;
	const struct report_style *style = joining->reports[0]->style;
	const struct joined_row *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; !order && i < style->key_count && style->keys[i] != REPORT_NAME; i++)
		order = COMPARE(fabs(change_of(joining, b, style->keys[i])),
				fabs(change_of(joining, a, style->keys[i])));
	return order ?: strcmp(a->label, b->label);
}

static void join_rows(struct joining *joining)
{
	CLEANUP(map_deinit) struct map places = { 0 };

	for (int side = 0; side < 2; side++) {
		vector_each(row, &joining->reports[side]->rows) {
			const uint64_t key = map_key_of(row->label, strlen(row->label), 0);

			if (!map_get(&places, key)) {
				vector_push(&joining->rows,
					    (struct joined_row){ .label = row->label });
				map_put(&places, key, (uint32_t)joining->rows.count);
			}
			joining->rows.items[map_get(&places, key) - 1].sides[side] = row;
		}
	}
	if (joining->rows.count)
		qsort_r(joining->rows.items, joining->rows.count, sizeof(struct joined_row),
			by_keys, joining);
}

static void put_field(struct table *table, const struct joining *joining,
		      const struct joined_row *row, int field)
{
	const struct report_field *column = &report_fields[field];
	const double change = change_of(joining, row, field);
	const uint64_t size = (uint64_t)fabs(change);
	AUTO_FREE char *text =
		text_format("%s%s%s",
			    change > 0 ? "+" :
			    change < 0 ? "-" :
					 "",
			    (column->type == COLUMN_SHARE    ? decimal_text(fabs(change)) :
			     column->type == COLUMN_DURATION ? duration_text(size) :
							       count_text(size))
				    .text,
			    column->type == COLUMN_SHARE ? "%" : "");

	table_figure(table, text, column->title, .width = DURATION_WIDTH + 1);
	table_decimal(table, figure_of(joining, row, 0, field), NULL, "old", column->key);
	table_decimal(table, figure_of(joining, row, 1, field), NULL, "new", column->key);
	table_decimal(table, change, NULL, "change", column->key);
}

static void put_row(struct table *table, const struct joining *joining,
		    const struct joined_row *row)
{
	table_row(table);
	for (uint64_t fields = joining->reports[0]->style->fields & ~FIELD(NAME); fields;
	     fields &= fields - 1)
		put_field(table, joining, row, __builtin_ctzll(fields));
	table_text(table, row->label, "Function", "name");
}

void print_report_diff(const struct report *old, const struct report *new)
{
	struct joining joining = { .reports = { old, new } };
	struct document document = { .format = old->style->format };

	for (int side = 0; side < 2; side++) {
		const struct selection *selection = joining.reports[side]->selection;
		AUTO_CAVEATS caveats = caveats_of(selection, CAVEAT_UNUSED_SAMPLES);

		log_caveats(&caveats, selection->trace->path);
	}
	join_rows(&joining);
	document_line(&document,
		      "# Each change is %s minus %s; 'ftr diff' tells changes from noise.",
		      new->selection->trace->path, old->selection->trace->path);
	json_open(document_json(&document), NULL, '{');

	struct table *table = table_open(&document, "functions", TABLE_RULED);

	table_titles(table);
	put_row(table, &joining, &(struct joined_row){ .label = "" });
	vector_each(row, &joining.rows)
		put_row(table, &joining, row);
	table_close(table);
	document_end(&document);
	vector_deinit(&joining.rows);
}
