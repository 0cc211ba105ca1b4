/* Names for traces that differ from one process or host to the next. */
#pragma once

/* Expands %p, %h, %q{VAR} and %%, or exits with STATUS_USAGE. The caller frees the result. */
char *expand_trace_path(const char *pattern);
