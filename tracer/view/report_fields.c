#include "view/report_fields.h"

#define TWINS(field, name, title, key, unit, width, needs)                            \
	[field] = { "total" name, "Total " title, "total_" key, unit, width, needs }, \
	[REPORT_SELF + (field)] = { "self" name, "Self " title, "self_" key,          \
				    unit,	 width,		(needs) & ~CAP_WHOLE_PATHS }

const struct report_column report_columns[REPORT_NAME] = {
	TWINS(REPORT_TOTAL, "", "time", "ns", COLUMN_TIME, 10, 0),
	TWINS(REPORT_TOTAL_SPREAD, "-spread", "\u00b1", "spread_ns", COLUMN_TIME, 10, CAP_RUNS),
	TWINS(REPORT_TOTAL_ERROR, "-error", "err", "error_ns", COLUMN_TIME, 10, CAP_ERRORS),
	TWINS(REPORT_TOTAL_PERCENT, "-pct", "%", "percent", COLUMN_PERCENT, 7, 0),
	TWINS(REPORT_TOTAL_AVG, "-avg", "avg", "avg_ns", COLUMN_TIME, 10, 0),
	TWINS(REPORT_TOTAL_MIN, "-min", "min", "min_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_MAX, "-max", "max", "max_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_P50, "-p50", "p50", "p50_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_P90, "-p90", "p90", "p90_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_P99, "-p99", "p99", "p99_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_STDV, "-stdv", "stdv", "stdv_ns", COLUMN_TIME, 10, CAP_DURATIONS),
	TWINS(REPORT_TOTAL_CPU, "-cpu", "CPU", "cpu_ns", COLUMN_TIME, 10,
	      CAP_WAITS | CAP_WHOLE_PATHS),
	TWINS(REPORT_TOTAL_BLOCKED, "-blocked", "blocked", "blocked_ns", COLUMN_TIME, 13,
	      CAP_WAITS | CAP_WHOLE_PATHS | CAP_OFF_CPU),
	TWINS(REPORT_TOTAL_PREEMPTED, "-preempted", "preempted", "preempted_ns", COLUMN_TIME, 15,
	      CAP_WAITS | CAP_WHOLE_PATHS | CAP_OFF_CPU),
	[REPORT_RUNNING_PERCENT] = { "cum-pct", "Cum %", "cum_percent", COLUMN_PERCENT, 7, 0 },
	[REPORT_OF_MEAN] = { "of-mean", "Of mean", "of_mean_percent", COLUMN_PERCENT, 7, 0 },
	[REPORT_PID] = { "pid", "PID", "pid", COLUMN_NUMBER, 7, 0 },
	[REPORT_TID] = { "tid", "TID", "tid", COLUMN_NUMBER, 7, 0 },
	[REPORT_CALLS] = { "calls", "Calls", "calls", COLUMN_NUMBER, 10, 0 },
	[REPORT_CALLS_SPREAD] = { "calls-spread", "Calls \u00b1", "calls_spread", COLUMN_NUMBER, 10,
				  CAP_RUNS },
	[REPORT_CALLS_PERCENT] = { "calls-pct", "Calls %", "calls_percent", COLUMN_PERCENT, 7, 0 },
	[REPORT_INLINED] = { "inlined", "Inlined", "inlined_calls", COLUMN_NUMBER, 10, 0 },
	[REPORT_SAMPLES] = { "samples", "Samples", "samples", COLUMN_NUMBER, 10, CAP_SAMPLES },
	[REPORT_COUNT] = { "count", "Count", "count", COLUMN_NUMBER, 14,
			   CAP_SAMPLES | CAP_EVENT_COUNTS },
	[REPORT_COUNT_PERCENT] = { "count-pct", "Count %", "count_percent", COLUMN_PERCENT, 7,
				   CAP_SAMPLES | CAP_EVENT_COUNTS },
	[REPORT_TOTAL_FAULTS] = { "total-faults", "Total faults", "total_faults", COLUMN_NUMBER, 12,
				  CAP_SAMPLES | CAP_FAULTS },
	[REPORT_SELF_FAULTS] = { "self-faults", "Self faults", "self_faults", COLUMN_NUMBER, 11,
				 CAP_SAMPLES | CAP_FAULTS },
	[REPORT_SIZE] = { "size", "Size", "size", COLUMN_NUMBER, 10, 0 },
};

uint64_t report_fields_for(enum group_by by)
{
	uint64_t fields = (FIELD(FIELDS) - 1) & ~(FIELD(TID) | PROCESS_FIELDS);

	if (is_by_task(by))
		return FIELD(TOTAL) | FIELD(SELF) | SELF_FIELD(PERCENT) | TWIN_FIELDS(ERROR) |
		       WAIT_FIELDS | FIELD(RUNNING_PERCENT) |
		       (by == GROUP_BY_THREAD ? FIELD(TID) : PROCESS_FIELDS) | FIELD(CALLS) |
		       FIELD(CALLS_PERCENT) | SAMPLE_FIELDS | FIELD(NAME);
	if (by == GROUP_BY_LINE)
		return FIELD(SELF) | SELF_FIELD(PERCENT) | FIELD(RUNNING_PERCENT) |
		       (SAMPLE_FIELDS & ~FIELD(TOTAL_FAULTS)) | FIELD(NAME);
	if (by == GROUP_BY_VALUE)
		return fields & ~(WAIT_FIELDS | FIELD(INLINED) | SAMPLE_FIELDS);
	return joins_functions(by) ? fields & ~FIELD(SIZE) : fields;
}

unsigned report_lacks(const struct selection *selection, uint32_t counter)
{
	unsigned needs = 0;

	for (int field = 0; field < REPORT_NAME; field++)
		needs |= report_columns[field].needs;
	return lacking_capabilities(selection, needs) | (counter ? 0 : CAP_SAMPLES) |
	       (selection->trace->counters.items[counter].flags & COUNTER_IS_TIME ?
			CAP_EVENT_COUNTS :
			0);
}

uint64_t report_fields_lacking(const struct selection *selection, uint32_t counter)
{
	const unsigned lacks = report_lacks(selection, counter);
	uint64_t fields = 0;

	for (int field = 0; field < REPORT_NAME; field++)
		fields |= (uint64_t) !!(report_columns[field].needs & lacks) << field;
	return fields;
}
