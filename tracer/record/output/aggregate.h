/*
 * The output of --aggregate: each thread's call paths in place of its events, saved every few
 * seconds.
 */
#pragma once

#include "record/output/output.h"

/* The limit on paths is for each run; 0 is the default. */
struct output *aggregate_output_create(struct output base, uint32_t max_paths);
