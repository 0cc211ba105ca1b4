/* What a snapshot says of itself, in the words that the recorder and the views share. */
#pragma once

#include "trace/records.h"

/* "taken ...; it is whole from ...". The caller frees it. */
char *snapshot_text(const struct trace_snapshot *snapshot);

/* The same on stderr, unless the trace is no snapshot. */
void log_snapshot(const char *path, const struct trace_snapshot *snapshot);
