/* One function that puts rows, and what each format makes of them. */
#include "output/table.h"

#include "unit.h"

struct row {
	const char *name;
	uint64_t time, calls;
	bool is_doubtful;
};

static byte_buffer printed;

static struct table *begin(struct document *document, enum output_format format)
{
	*document = (struct document){ .format = format };
	printed.count = 0;
	output.capture = &printed;
	return table_open(document, NULL, TABLE_RULED);
}

static const char *end(struct table *table)
{
	table_close(table);
	out_bytes("", 1);
	output_flush();
	return (const char *)printed.items;
}

static void put_row(struct table *table, struct row row)
{
	table_row(table);
	TABLE_PUT(table, DURATION, CELL(.number = row.time, .is_doubtful = row.is_doubtful), "Time",
		  "ns", "time");
	table_share(table, row.time, 2000, NULL, "percent", "time");
	table_count(table, row.calls, "Calls", "calls", .width = 5, .is_optional = true);
	table_text(table, row.name, "Name", "name");
	table_text(table, row.calls ? "!" : NULL, "Mark");
}

static const char *render(enum output_format format, size_t count)
{
	static const struct row rows[] = { { "caf\u00e9s", 1500, 1234567, true },
					   { "=a,\"b\"\n", 3000, 0, false } };
	struct document document;
	struct table *table = begin(&document, format);

	table_titles(table);
	put_row(table, (struct row){ 0 });
	for (size_t i = 0; i < count; i++)
		put_row(table, rows[i]);
	return end(table);
}

static void text_is_as_wide_as_its_cells(void **state)
{
	assert_string_equal(render(FORMAT_TEXT, 2),
			    "        Time      Calls  Name   Mark\n"
			    "  ==========  =========  =====  ====================\n"
			    "    1.500 us? 1,234,567  caf\u00e9s  !\n"
			    "    3.000 us          -  =a,\"b\"\\n\n");
}

static void csv_is_quoted_and_has_no_formulas(void **state)
{
	assert_string_equal(render(FORMAT_CSV, 2), "time_ns,time_percent,calls,name\n"
						   "1500,75.00,1234567,caf\u00e9s\n"
						   "3000,150.00,,\"'=a,\"\"b\"\"\\n\"\n");
}

static void json_nests_groups(void **state)
{
	assert_string_equal(render(FORMAT_JSON, 1),
			    "[\n  {\n"
			    "    \"time\": {\"ns\": 1500, \"percent\": 75.00},\n"
			    "    \"calls\": 1234567,\n"
			    "    \"name\": \"caf\u00e9s\"\n  }\n]\n");
	assert_non_null(strstr(render(FORMAT_JSON, 2), "\"calls\": null"));
}

static void an_empty_table_keeps_its_titles(void **state)
{
	assert_string_equal(render(FORMAT_TEXT, 0),
			    "        Time  Calls  Name  Mark\n"
			    "  ==========  =====  ====  ====================\n");
	assert_string_equal(render(FORMAT_CSV, 0), "time_ns,time_percent,calls,name\n");
	assert_string_equal(render(FORMAT_JSON, 0), "[]\n");
}

/* Nothing but the last row waits for the table's end, so memory does not grow with the rows. */
static void a_long_table_is_streamed(void **state)
{
	for (enum output_format format = FORMAT_TEXT; format <= FORMAT_CSV; format++) {
		struct document document;
		struct table *table = begin(&document, format);

		table_titles(table);
		for (size_t i = 0; i < 50000; i++)
			put_row(table, (struct row){ "name", 1000, 1, false });
		output_flush();

		const size_t before = printed.count;

		assert_between(strlen(end(table)) - before, 1, 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_as_wide_as_its_cells),
		cmocka_unit_test(csv_is_quoted_and_has_no_formulas),
		cmocka_unit_test(json_nests_groups),
		cmocka_unit_test(an_empty_table_keeps_its_titles),
		cmocka_unit_test(a_long_table_is_streamed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
