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
	X(, time->time.median, "", "time", "ns", COLUMN_DURATION, \
	  .rows = ALL_ROWS, .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | MAY_BE_DOUBTFUL) \
	X(_SPREAD, time->time.spread, "-spread", "\u00b1", "spread_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_RUNS, .traits = ALWAYS_IN_JSON) \
	X(_ERROR, time->error, "-error", "err", "error_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS | TASK_ROWS, .needs = CAP_ERRORS) \
	X(_PERCENT, time->time.median, "-pct", "%", "percent", COLUMN_SHARE, \
	  .rows = ALL_ROWS, .traits = OF_SAMPLED_CODE) \
	X(_AVG, time->pooled.sum / (calls ?: 1), "-avg", "avg", "avg_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .traits = ALWAYS_IN_JSON | MAY_BE_DOUBTFUL) \
	X(_MIN, time->pooled.min, "-min", "min", "min_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = ALWAYS_IN_JSON | READS_EXTREMES) \
	X(_MAX, time->pooled.max, "-max", "max", "max_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = ALWAYS_IN_JSON | READS_EXTREMES) \
	X(_P50, PERCENTILE(50), "-p50", "p50", "p50_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_P90, PERCENTILE(90), "-p90", "p90", "p90_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_P99, PERCENTILE(99), "-p99", "p99", "p99_ns", COLUMN_DURATION, \
	  .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_STDV, durations ? distribution_deviation(durations) : 0, "-stdv", "stdv", "stdv_ns", \
	  COLUMN_DURATION, .rows = CALL_ROWS, .needs = CAP_DURATIONS, .traits = READS_HISTOGRAMS) \
	X(_CPU, time->on_cpu, "-cpu", "CPU", "cpu_ns", COLUMN_DURATION, \
	  .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_WAITS, .traits = OF_SAMPLED_CODE) \
	X(_BLOCKED, time->blocked, "-blocked", "blocked", "blocked_ns", COLUMN_DURATION, \
	  .width = 13, .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_WAITS | CAP_OFF_CPU) \
	X(_PREEMPTED, time->preempted, "-preempted", "preempted", "preempted_ns", COLUMN_DURATION, \
	  .width = 15, .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_WAITS | CAP_OFF_CPU)

#define OTHER_FIELDS(X) \
	X(RUNNING_PERCENT, 0 /* until the rows are sorted */, "cum-pct", "Cum %", "cum_percent", \
	  COLUMN_SHARE, .rows = ALL_ROWS, .traits = OF_SAMPLED_CODE) \
	X(OF_MEAN, figures->self.time.median, "of-mean", "Of mean", "of_mean_percent", \
	  COLUMN_SHARE, .whole = WHOLE_MEAN, .rows = ROWS(PROCESS), \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(PID, row->process ? row->process->pid : 0, "pid", "PID", "pid", COLUMN_NUMBER, \
	  .width = 7, .rows = ROWS(PROCESS), .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | ASCENDS) \
	X(TID, row->thread ? row->thread->tid : 0, "tid", "TID", "tid", COLUMN_NUMBER, \
	  .width = 7, .rows = ROWS(THREAD), .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE | ASCENDS) \
	X(CALLS, figures->calls.median, "calls", "Calls", "calls", COLUMN_NUMBER, \
	  .rows = CALL_ROWS | TASK_ROWS, .traits = ALWAYS_IN_JSON) \
	X(CALLS_SPREAD, figures->calls.spread, "calls-spread", "Calls \u00b1", "calls_spread", \
	  COLUMN_NUMBER, .rows = CALL_ROWS, .needs = CAP_RUNS, .traits = ALWAYS_IN_JSON) \
	X(CALLS_PERCENT, figures->calls.median, "calls-pct", "Calls %", "calls_percent", \
	  COLUMN_SHARE, .whole = WHOLE_CALLS, .rows = CALL_ROWS | TASK_ROWS) \
	X(INLINED, figures->inlined, "inlined", "Inlined", "inlined_calls", COLUMN_NUMBER, \
	  .rows = CODE_ROWS) \
	X(SAMPLES, figures->samples, "samples", "Samples", "samples", COLUMN_NUMBER, \
	  .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES, .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(COUNT, figures->count, "count", "Count", "count", COLUMN_NUMBER, .width = 14, \
	  .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES | CAP_EVENT_COUNTS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(COUNT_PERCENT, figures->count, "count-pct", "Count %", "count_percent", COLUMN_SHARE, \
	  .whole = WHOLE_COUNT, .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES | CAP_EVENT_COUNTS, \
	  .traits = OF_SAMPLED_CODE) \
	X(TOTAL_FAULTS, figures->faults.total, "total-faults", "Total faults", "total_faults", \
	  COLUMN_NUMBER, .rows = CODE_ROWS | TASK_ROWS, .needs = CAP_SAMPLES | CAP_FAULTS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(SELF_FAULTS, figures->faults.self, "self-faults", "Self faults", "self_faults", \
	  COLUMN_NUMBER, .rows = SAMPLED_ROWS, .needs = CAP_SAMPLES | CAP_FAULTS, \
	  .traits = ALWAYS_IN_JSON | OF_SAMPLED_CODE) \
	X(SIZE, row->function && !row->line ? row->function->first_copy->size : 0, "size", "Size", \
	  "size", COLUMN_NUMBER, .rows = ROWS(FUNCTION) | ROWS(VALUE), \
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
#define CODE_ROWS (ROWS(FUNCTION) | ROWS(MODULE) | ROWS(FILE) | ROWS(DIRECTORY))
#define CALL_ROWS (CODE_ROWS | ROWS(VALUE))
#define TASK_ROWS (ROWS(THREAD) | ROWS(PROCESS))
#define SAMPLED_ROWS (CODE_ROWS | TASK_ROWS | ROWS(LINE))
#define ALL_ROWS (SAMPLED_ROWS | ROWS(VALUE))

enum field_trait {
	ALWAYS_IN_JSON = 1 << 0, /* with or without -f, since it costs next to nothing */
	OF_SAMPLED_CODE = 1 << 1, /* a row has it even if only samples know of the row */
	MAY_BE_DOUBTFUL = 1 << 2, /* it is marked if its row's time is within the error */
	ASCENDS = 1 << 3, /* as a sort key; the others put the greatest first */
	READS_EXTREMES = 1 << 4, /* these two ask for a slower reading of the trace */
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

/* The field's needs that are not met. The counter is 0 if samples are not used. */
unsigned report_field_lacks(const struct selection *selection, uint32_t counter, int field);

/* The fields that have such needs. */
uint64_t report_fields_lacking(const struct selection *selection, uint32_t counter);
