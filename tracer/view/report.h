/* A table of counts and times, with a row for each function, group of functions or thread. */
#pragma once

#include "analysis/grouping.h"
#include "analysis/selection.h"
#include "view/output.h"

/* In the order of their columns. */
enum report_field {
	REPORT_TOTAL,
	REPORT_TOTAL_PERCENT,
	REPORT_TOTAL_AVG,
	REPORT_TOTAL_MIN,
	REPORT_TOTAL_MAX,
	REPORT_SELF,
	REPORT_SELF_PERCENT,
	REPORT_SELF_AVG,
	REPORT_SELF_MIN,
	REPORT_SELF_MAX,
	REPORT_TID,
	REPORT_CALLS,
	REPORT_SIZE,
	REPORT_NAME, /* always shown, and last */
	REPORT_FIELDS
};

#define REPORT_MOST_KEYS 16
/* The fields that a function has and a group of functions has not. */
#define REPORT_UNGROUPED_FIELDS (1U << REPORT_SIZE)

struct report_style {
	enum output_format format;
	bool by_thread;
	enum group_by group_by; /* GROUP_BY_FUNCTION if by_thread */
	bool srcline;
	uint32_t fields; /* a bit for each; JSON has all that apply */
	enum report_field keys[REPORT_MOST_KEYS];
	size_t key_count;
};

/* The fields that the row of a thread has, or that of a function. */
uint32_t report_fields_for(bool by_thread);

void print_report(const struct selection *selection, const struct report_style *style);
