/*
 * The columns of a report. A new column is one entry in one of the two lists below. That gives it
 * to text, JSON and CSV, to -f and --sort with their help and completion, to the terminal's report
 * and to the web page.
 *
 * An entry is X(ID, VALUE, name, title, key, type, ...): the members of a struct report_field,
 * after an expression for its value. report_rows.c says what that expression can use.
 */
#pragma once

#include "analysis/read/capabilities.h"
#include "analysis/read/grouping.h"
#include "output/table.h"

/* clang-format off */

/* Each of these is a pair of columns, as in total-max and self-max. */
#define TIME_FIELDS(X) \
	X(, FIGURE(TIME, 0), "", "time", "ns", COLUMN_DURATION, .rows = ALL_ROWS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | MAY_BE_DOUBTFUL) \
	X(_SPREAD, FIGURE(TIME, FIGURE_SPREAD), "-spread", "\u00b1", "spread_ns", \
	  COLUMN_DURATION, .rows = CALL_ROWS, .needs = CAP_RUNS, .traits = ALWAYS_IN_JSON) \
	X(_ERROR, FIGURE(TIME, FIGURE_ERROR), "-error", "err", "error_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS | TASK_ROWS, .needs = CAP_ERRORS) \
	X(_PERCENT, FIGURE(TIME, 0), "-pct", "%", "percent", COLUMN_SHARE, .rows = ALL_ROWS, \
	  .traits = OF_SAMPLED_CODE) \
	X(_AVG, times->of[figure].sum / (times->calls ?: 1), "-avg", "avg", "avg_ns", \
	  COLUMN_DURATION, .rows = CALL_ROWS, \
	  .traits = ALWAYS_IN_JSON | READS_CALL_TIMES | MAY_BE_DOUBTFUL) \
	X(_MIN, times->of[figure].min, "-min", "min", "min_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, \
	  .traits = ALWAYS_IN_JSON | READS_CALL_TIMES) \
	X(_MAX, times->of[figure].max, "-max", "max", "max_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, \
	  .traits = ALWAYS_IN_JSON | READS_CALL_TIMES) \
	X(_P50, PERCENTILE(50), "-p50", "p50", "p50_ns", COLUMN_DURATION, .rows = CALL_ROWS, \
	  .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_P90, PERCENTILE(90), "-p90", "p90", "p90_ns", COLUMN_DURATION, .rows = CALL_ROWS, \
	  .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_P99, PERCENTILE(99), "-p99", "p99", "p99_ns", COLUMN_DURATION, .rows = CALL_ROWS, \
	  .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_STDV, histogram_deviation(&times->of[figure].histogram), "-stdv", "stdv", "stdv_ns", \
	  COLUMN_DURATION, .rows = CALL_ROWS, .needs = CAP_DURATIONS, \
	  .traits = READS_HISTOGRAMS) \
	X(_CPU, FIGURE(ON_CPU, 0), "-cpu", "CPU", "cpu_ns", COLUMN_DURATION, \
	  .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_WAITS, .traits = OF_SAMPLED_CODE) \
	X(_BLOCKED, FIGURE(BLOCKED, 0), "-blocked", "blocked", "blocked_ns", COLUMN_DURATION, \
	  .width = 13, .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_WAITS | CAP_OFF_CPU, \
	  .traits = OF_SAMPLED_CODE) \
	X(_PREEMPTED, FIGURE(PREEMPTED, 0), "-preempted", "preempted", "preempted_ns", \
	  COLUMN_DURATION, .width = 15, .rows = CODE_ROWS | TASK_ROWS, \
	  .needs = CAP_WAITS | CAP_OFF_CPU)

#define OTHER_FIELDS(X) \
	X(RUNNING_PERCENT, 0 /* until the rows are sorted */, "cum-pct", "Cum %", "cum_percent", \
	  COLUMN_SHARE, .rows = ALL_ROWS, .traits = OF_SAMPLED_CODE) \
	X(OF_MEAN, FIGURE(TIME, 0), "of-mean", "Of mean", "of_mean_percent", COLUMN_SHARE, \
	  .whole = WHOLE_MEAN, .rows = ROWS(PROCESS), \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(PID, row->process ? row->process->pid : 0, "pid", "PID", "pid", COLUMN_NUMBER, \
	  .width = 7, .rows = ROWS(PROCESS), \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | ASCENDS) \
	X(TID, row->thread ? row->thread->tid : 0, "tid", "TID", "tid", COLUMN_NUMBER, \
	  .width = 7, .rows = ROWS(THREAD), \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | ASCENDS) \
	X(CALLS, FIGURE(CALLS, 0), "calls", "Calls", "calls", COLUMN_NUMBER, \
	  .rows = CALL_ROWS | TASK_ROWS, .traits = ALWAYS_IN_JSON) \
	X(CALLS_SPREAD, FIGURE(CALLS, FIGURE_SPREAD), "calls-spread", "Calls \u00b1", \
	  "calls_spread", COLUMN_NUMBER, .rows = CALL_ROWS, .needs = CAP_RUNS, \
	  .traits = ALWAYS_IN_JSON) \
	X(CALLS_PERCENT, FIGURE(CALLS, 0), "calls-pct", "Calls %", "calls_percent", \
	  COLUMN_SHARE, .whole = WHOLE_CALLS, .rows = CALL_ROWS | TASK_ROWS) \
	X(INLINED, FIGURE(INLINED_CALLS, 0), "inlined", "Inlined", "inlined_calls", \
	  COLUMN_NUMBER, .rows = CODE_ROWS) \
	X(SAMPLES, FIGURE(SAMPLES, 0), "samples", "Samples", "samples", COLUMN_NUMBER, \
	  .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(COUNT, FIGURE(SAMPLE_WEIGHT, 0), "count", "Count", "count", COLUMN_NUMBER, \
	  .width = 14, .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES | CAP_EVENT_COUNTS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(COUNT_PERCENT, FIGURE(SAMPLE_WEIGHT, 0), "count-pct", "Count %", "count_percent", \
	  COLUMN_SHARE, .whole = WHOLE_COUNT, .rows = SAMPLED_ROWS, \
	  .needs = CAP_SAMPLES | CAP_EVENT_COUNTS, .traits = OF_SAMPLED_CODE) \
	X(TOTAL_FAULTS, FIGURE(FAULTS, FIGURE_TOTAL), "total-faults", "Total faults", \
	  "total_faults", COLUMN_NUMBER, .rows = CODE_ROWS | TASK_ROWS, \
	  .needs = CAP_SAMPLES | CAP_FAULTS, .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(SELF_FAULTS, FIGURE(FAULTS, 0), "self-faults", "Self faults", "self_faults", \
	  COLUMN_NUMBER, .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES | CAP_FAULTS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(SIZE, row->function && !row->line ? row->function->first_copy->size : 0, "size", \
	  "Size", "size", COLUMN_NUMBER, .rows = ROWS(FUNCTION) | ROWS(VALUE), \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE)

#define TOTAL_ID(id, ...) REPORT_TOTAL##id,
#define SELF_ID(id, ...) REPORT_SELF##id,
#define OTHER_ID(id, ...) REPORT_##id,

/* In the order of their columns. A field of self time is REPORT_SELF past its twin. */
enum report_field_id {
	TIME_FIELDS(TOTAL_ID)
	TIME_FIELDS(SELF_ID)
	OTHER_FIELDS(OTHER_ID)
	REPORT_NAME, /* always shown, and last */
	REPORT_FIELDS
};

/* clang-format on */

/* Sets of fields have a bit for each. */
_Static_assert(REPORT_FIELDS < 64, "a set of fields is a uint64_t");
#define FIELD(name) (1ULL << REPORT_##name)
#define SELF_FIELD(name) (1ULL << REPORT_SELF_##name)
#define TWIN_FIELDS(name) (FIELD(TOTAL_##name) | SELF_FIELD(name))

/* Sets of groupings likewise. */
#define ROWS(by) (1U << GROUP_BY_##by)
#define CODE_ROWS (ROWS(FUNCTION) | ROWS(MODULE) | ROWS(FILE) | ROWS(DIRECTORY) | ROWS(IMPORT))
#define CALL_ROWS (CODE_ROWS | ROWS(VALUE) | ROWS(COROUTINE))
#define TASK_ROWS (ROWS(THREAD) | ROWS(PROCESS))
#define SAMPLED_ROWS (CODE_ROWS | TASK_ROWS | ROWS(LINE))
#define ALL_ROWS (SAMPLED_ROWS | CALL_ROWS)
#define FUNCTION_ROWS (ROWS(FUNCTION) | ROWS(VALUE) | ROWS(COROUTINE) | ROWS(IMPORT) | ROWS(LINE))

enum field_trait {
	ALWAYS_IN_JSON = 1 << 0, /* with or without -f, since it costs next to nothing */
	OF_SAMPLED_CODE = 1 << 1, /* a row has it even if only samples know of the row */
	MAY_BE_DOUBTFUL = 1 << 2, /* it is marked if its row's time is within the error */
	ASCENDS = 1 << 3, /* as a sort key; the others put the greatest first */
	READS_CALL_TIMES = 1 << 4, /* these two ask for a slower reading of the trace */
	READS_HISTOGRAMS = 1 << 5,
};

/* What is 100% of a share. */
enum report_whole {
	WHOLE_TIME,
	WHOLE_CALLS,
	WHOLE_COUNT,
	WHOLE_MEAN, /* of the processes' self times */
	WHOLES
};

struct report_field {
	const char *name; /* in options */
	const char *title, *key;
	enum column_type type;
	unsigned width; /* as in a struct column */
	enum report_whole whole;
	unsigned rows; /* the groupings that have it */
	unsigned needs; /* capabilities */
	unsigned traits;
};

extern const struct report_field report_fields[REPORT_NAME];

struct column report_column(int field);

/* The fields that such a row has; those with any of the traits; those with any of the needs. */
uint64_t report_fields_for(enum group_by by);
uint64_t report_fields_with(unsigned traits);
uint64_t report_fields_needing(unsigned needs);

/* The field's needs that are not met. */
unsigned report_field_lacks(const struct selection *selection, int field);

/* The fields that have such needs. */
uint64_t report_fields_lacking(const struct selection *selection);
