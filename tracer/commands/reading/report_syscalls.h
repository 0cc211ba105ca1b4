/* `report --group-by syscall`. */
#pragma once

#include "commands/commands.h"

/* The sort key may be NULL, and top 0. Returns the exit status. */
int run_report_syscalls(const struct common_options *common, struct selection_options *wanted,
			enum output_format format, const char *sort, uint64_t top);
