/* What a report can show of each row, and when. */
#pragma once

#include "analysis/read/capabilities.h"
#include "analysis/read/grouping.h"

/* In the order of their columns. Those of self time mirror those of total time. */
enum report_field {
	REPORT_TOTAL,
	REPORT_TOTAL_SPREAD,
	REPORT_TOTAL_ERROR,
	REPORT_TOTAL_PERCENT,
	REPORT_TOTAL_AVG,
	REPORT_TOTAL_MIN,
	REPORT_TOTAL_MAX,
	REPORT_TOTAL_P50,
	REPORT_TOTAL_P90,
	REPORT_TOTAL_P99,
	REPORT_TOTAL_STDV,
	REPORT_TOTAL_CPU,
	REPORT_TOTAL_BLOCKED,
	REPORT_TOTAL_PREEMPTED,
	REPORT_SELF,
	REPORT_RUNNING_PERCENT = 2 * REPORT_SELF,
	REPORT_OF_MEAN, /* a process's self time, against that of all */
	REPORT_PID,
	REPORT_TID,
	REPORT_CALLS,
	REPORT_CALLS_SPREAD,
	REPORT_CALLS_PERCENT,
	REPORT_INLINED,
	REPORT_SAMPLES,
	REPORT_COUNT,
	REPORT_COUNT_PERCENT,
	REPORT_TOTAL_FAULTS,
	REPORT_SELF_FAULTS,
	REPORT_SIZE,
	REPORT_NAME, /* always shown, and last */
	REPORT_FIELDS
};

/* Sets of fields have a bit for each. */
#define FIELD(name) (1ULL << REPORT_##name)
#define SELF_FIELD(name) (FIELD(TOTAL_##name) << REPORT_SELF)
#define TWIN_FIELDS(name) (FIELD(TOTAL_##name) | SELF_FIELD(name))

#define SPREAD_FIELDS (TWIN_FIELDS(SPREAD) | FIELD(CALLS_SPREAD))
#define EXTREME_FIELDS (TWIN_FIELDS(MIN) | TWIN_FIELDS(MAX))
#define DISTRIBUTION_FIELDS \
	(TWIN_FIELDS(P50) | TWIN_FIELDS(P90) | TWIN_FIELDS(P99) | TWIN_FIELDS(STDV))
#define OFF_CPU_FIELDS (TWIN_FIELDS(BLOCKED) | TWIN_FIELDS(PREEMPTED))
#define WAIT_FIELDS (TWIN_FIELDS(CPU) | OFF_CPU_FIELDS)
#define TOTAL_WAIT_FIELDS (FIELD(TOTAL_CPU) | FIELD(TOTAL_BLOCKED) | FIELD(TOTAL_PREEMPTED))
#define PROCESS_FIELDS (FIELD(PID) | FIELD(OF_MEAN))
#define COUNT_FIELDS (FIELD(COUNT) | FIELD(COUNT_PERCENT))
#define FAULT_FIELDS (FIELD(TOTAL_FAULTS) | FIELD(SELF_FAULTS))
#define SAMPLE_FIELDS (FIELD(SAMPLES) | COUNT_FIELDS | FAULT_FIELDS)
/* Those that a row has even if only samples know of it. */
#define UNMEASURED_FIELDS                                                       \
	(FIELD(TOTAL) | FIELD(SELF) | TWIN_FIELDS(PERCENT) | TWIN_FIELDS(CPU) | \
	 FIELD(RUNNING_PERCENT) | FIELD(TID) | PROCESS_FIELDS | SAMPLE_FIELDS | FIELD(SIZE))

struct report_column {
	const char *name; /* in options */
	const char *title;
	const char *key; /* in JSON and CSV */
	enum {
		COLUMN_TIME,
		COLUMN_PERCENT,
		COLUMN_NUMBER
	} unit;
	size_t width;
	unsigned needs; /* capabilities */
};

extern const struct report_column report_columns[REPORT_NAME];

/* The fields that such a row has. */
uint64_t report_fields_for(enum group_by by);

/* Those that this selection has nothing to say of. The counter is 0 if samples are not used. */
uint64_t report_fields_lacking(const struct selection *selection, uint32_t counter);
unsigned report_lacks(const struct selection *selection, uint32_t counter);
