/*
 * The sorted rows of a report: one for each function, group of functions, thread, process, value or
 * line. `ftr report`, the terminal's report and the web page all show these.
 */
#pragma once

#include "analysis/profile/summary.h"
#include "analysis/profile/tasks.h"
#include "view/labels.h"
#include "view/report_fields.h"

#define REPORT_MAX_KEYS 16

struct report_style {
	enum output_format format;
	enum group_by group_by;
	bool srcline;
	uint64_t fields; /* JSON has these, and all that cost nothing more */
	bool bare_names; /* with no mark after them: whoever lists the columns may be parsing */
	enum report_field_id keys[REPORT_MAX_KEYS];
	size_t key_count;
	uint64_t top; /* how many rows to show; 0 for all */
	const char *relative_to; /* the function whose total is 100%; or NULL */
};

struct report_row {
	uint64_t values[REPORT_NAME]; /* for a percentage, its part */
	const char *name, *label;
	const struct logical_function *function; /* if the row is one */
	const struct group *group; /* if the row is one */
	const struct trace_thread *thread; /* if the row is one */
	const struct trace_process *process; /* if the row is one */
	const struct value_row *by_value; /* if it has only some of the function's calls */
	const struct line *line; /* if the row is one; it then has a function too */
	uint64_t sampled; /* the part of its self time that rests on samples */
	bool is_sampled; /* only samples know of it */
	bool is_always_inlined;
	enum extent untimed;
	size_t position; /* keeps the sort stable */
};

struct report {
	const struct selection *selection;
	const struct report_style *style;
	uint64_t known; /* the fields that have been worked out */
	struct grouping grouping; /* empty unless the rows are groups */
	struct value_table *values; /* or NULL */
	struct lines lines; /* empty unless the rows are lines */
	VECTOR(char *) labels; /* that were made for values, lines or processes */
	struct tasks tasks; /* empty unless the rows are threads or processes */
	struct summary summary;
	uint64_t wholes[WHOLES];
	VECTOR(struct report_row) rows; /* sorted */
	bool has_untimed, has_steps, has_python, has_instances; /* some row has */
	size_t shown; /* of those */
	uint64_t calls_left_out, self_left_out, samples_left_out;
};

/* A figure of all the calls together. */
static inline uint64_t report_sum(const struct report *report, enum metric metric, int figure)
{
	return metrics_get(&report->summary.rows, metric, figure, 0);
}

/* Fails if the function for 100% has no time. Needs deinit either way. */
bool report_init(struct report *report, const struct selection *selection,
		 const struct report_style *style);
void report_deinit(struct report *report);

/* Sorts the rows again, after the keys of the style have changed. */
void report_sort(struct report *report);

/* The field must be known, or among the style's. */
struct cell report_cell(const struct report *report, const struct report_row *row, int field);

/* The time is REPORT_TOTAL or REPORT_SELF. */
bool report_is_within_error(const struct report *report, const struct report_row *row, int time);

static inline struct cursor report_values(const struct value_row *row)
{
	return cursor_over(row->values.items, row->values.count);
}
