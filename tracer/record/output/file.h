/*
 * The usual output: blocks are appended to the trace as they fill. It stops the recording at
 * --max-size, or before the disk is full, and the program runs on.
 */
#pragma once

#include "record/output/output.h"

/* A max_size of 0 is no limit. */
struct output *file_output_create(struct output base, uint64_t max_size);
