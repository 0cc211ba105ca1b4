/* The single calls of one function: a histogram of their durations, or a list of the slowest. */
#pragma once

#include "analysis/profile/subject.h"
#include "output/output.h"

#define MAX_HISTOGRAM_BINS 24

enum slowest_field {
	SLOWEST_TOTAL,
	SLOWEST_SELF,
	SLOWEST_CPU,
	SLOWEST_BLOCKED,
	SLOWEST_PREEMPTED,
	SLOWEST_VALUES,
	SLOWEST_FIELDS
};

#define SLOWEST_WAIT_FIELDS (1U << SLOWEST_CPU | 1U << SLOWEST_BLOCKED | 1U << SLOWEST_PREEMPTED)

struct calls_style {
	enum output_format format; /* text or JSON */
	struct subject_request calls; /* with none of the slowest, the histogram is shown */
	uint64_t fields; /* of the slowest, in text */
};

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style);
