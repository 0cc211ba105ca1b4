/* `report`'s options, and the table that it shows unless they ask for something else. */
#pragma once

#include "commands/reading/reading.h"

#define NOT_GIVEN (-1)

struct report_options {
	const char *fields, *sort, *relative_to, *histogram, *diff;
	bool avg_total, avg_self, by_thread, srcline;
	int group_by; /* or NOT_GIVEN */
	enum output_format format;
	uint64_t top, slowest;
};

/* Chooses the columns and the order, by the options and the trace. Returns the exit status. */
int run_report_table(const struct report_options *options, struct reading *reading);

/* The columns and the order that a report of that selection has with no options. */
struct report_style usual_report_style(const struct selection *selection);

/* For --diff with columns or keys of the report's own, which `ftr diff` lacks. */
int run_report_columns_diff(const struct report_options *options, struct reading *reading);
