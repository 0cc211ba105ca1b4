/* Writes the record that says what ran, where and when. */
#pragma once

#include "record/timebase.h"
#include "trace/writer.h"

void machine_write_run(struct trace_writer *writer, const struct timebase *timebase, char **command,
		       char **filters);
