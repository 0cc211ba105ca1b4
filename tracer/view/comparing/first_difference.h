/* What `ftr diff --first` prints. */
#pragma once

#include "analysis/diff/first_difference.h"
#include "output/output.h"

/* The selections are the old and the new. Text shows no more than top threads, unless that is 0. */
void print_partings(const struct partings *partings, const struct selection *const selections[2],
		    enum output_format format, size_t top);
