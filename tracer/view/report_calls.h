/* The single calls of one function: a histogram of their durations, or a list of the slowest. */
#pragma once

#include "analysis/profile/subject.h"
#include "output/output.h"

#define MAX_HISTOGRAM_BINS 24

struct calls_style {
	enum output_format format; /* text or JSON */
	struct subject_request calls; /* with none of the slowest, the histogram is shown */
};

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style);
