/* The single calls of one function: a histogram of their durations, or a list of the slowest. */
#pragma once

#include "analysis/profile/subject.h"
#include "output/output.h"

#define MAX_HISTOGRAM_BINS 24

struct calls_style {
	enum output_format format; /* text or JSON */
	const char *function;
	bool by_self;
	uint64_t slowest; /* how many to list; 0 for the histogram */
};

void print_subject_calls(const struct selection *selection, const struct subject_calls *calls,
			 const struct calls_style *style);
