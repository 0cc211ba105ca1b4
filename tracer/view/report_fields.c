#include "view/report_fields.h"

#include "analysis/profile/faults.h"
#include "analysis/read/aggregates.h"
#include "analysis/read/runs.h"

#define TWINS(field, name, title, key, unit, width)                            \
	[field] = { "total" name, "Total " title, "total_" key, unit, width }, \
	[REPORT_SELF + (field)] = { "self" name, "Self " title, "self_" key, unit, width }

const struct report_column report_columns[REPORT_NAME] = {
	TWINS(REPORT_TOTAL, "", "time", "ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_SPREAD, "-spread", "\u00b1", "spread_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_ERROR, "-error", "err", "error_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_PERCENT, "-pct", "%", "percent", COLUMN_PERCENT, 7),
	TWINS(REPORT_TOTAL_AVG, "-avg", "avg", "avg_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_MIN, "-min", "min", "min_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_MAX, "-max", "max", "max_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_P50, "-p50", "p50", "p50_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_P90, "-p90", "p90", "p90_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_P99, "-p99", "p99", "p99_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_STDV, "-stdv", "stdv", "stdv_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_CPU, "-cpu", "CPU", "cpu_ns", COLUMN_TIME, 10),
	TWINS(REPORT_TOTAL_BLOCKED, "-blocked", "blocked", "blocked_ns", COLUMN_TIME, 13),
	TWINS(REPORT_TOTAL_PREEMPTED, "-preempted", "preempted", "preempted_ns", COLUMN_TIME, 15),
	[REPORT_RUNNING_PERCENT] = { "cum-pct", "Cum %", "cum_percent", COLUMN_PERCENT, 7 },
	[REPORT_OF_MEAN] = { "of-mean", "Of mean", "of_mean_percent", COLUMN_PERCENT, 7 },
	[REPORT_PID] = { "pid", "PID", "pid", COLUMN_NUMBER, 7 },
	[REPORT_TID] = { "tid", "TID", "tid", COLUMN_NUMBER, 7 },
	[REPORT_CALLS] = { "calls", "Calls", "calls", COLUMN_NUMBER, 10 },
	[REPORT_CALLS_SPREAD] = { "calls-spread", "Calls \u00b1", "calls_spread", COLUMN_NUMBER,
				  10 },
	[REPORT_CALLS_PERCENT] = { "calls-pct", "Calls %", "calls_percent", COLUMN_PERCENT, 7 },
	[REPORT_INLINED] = { "inlined", "Inlined", "inlined_calls", COLUMN_NUMBER, 10 },
	[REPORT_SAMPLES] = { "samples", "Samples", "samples", COLUMN_NUMBER, 10 },
	[REPORT_COUNT] = { "count", "Count", "count", COLUMN_NUMBER, 14 },
	[REPORT_COUNT_PERCENT] = { "count-pct", "Count %", "count_percent", COLUMN_PERCENT, 7 },
	[REPORT_TOTAL_FAULTS] = { "total-faults", "Total faults", "total_faults", COLUMN_NUMBER,
				  12 },
	[REPORT_SELF_FAULTS] = { "self-faults", "Self faults", "self_faults", COLUMN_NUMBER, 11 },
	[REPORT_SIZE] = { "size", "Size", "size", COLUMN_NUMBER, 10 },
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

static uint64_t sample_fields_lacking(const struct trace *trace, uint32_t counter)
{
	if (!counter)
		return SAMPLE_FIELDS;
	return (trace->counters.items[counter].flags & COUNTER_IS_TIME ? COUNT_FIELDS : 0) |
	       (fault_counter(trace) ? 0 : FAULT_FIELDS);
}

uint64_t report_fields_lacking(const struct selection *selection, uint32_t counter)
{
	bool has_errors = selection->clock.compensates && calibration_error(selection->trace) > 0;
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	return (runs.count > 1 ? 0 : SPREAD_FIELDS) | (has_errors ? 0 : TWIN_FIELDS(ERROR)) |
	       (selection->has_waits ? 0 : WAIT_FIELDS) |
	       (selection->clock.cpu_only ? OFF_CPU_FIELDS : 0) |
	       (selection_has_durations(selection) ? 0 : EXTREME_FIELDS | DISTRIBUTION_FIELDS) |
	       (selection->trace->aggregate.merged_site ? TOTAL_WAIT_FIELDS : 0) |
	       sample_fields_lacking(selection->trace, counter);
}
