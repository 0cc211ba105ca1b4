/* Writes the record that says what ran, where and when. */
#pragma once

#include "record/core/timebase.h"
#include "trace/writer.h"

/* Completes the run's record, and writes it under that number. */
void machine_write_run(struct trace_writer *writer, const struct timebase *timebase,
		       uint32_t number, struct trace_run run);
