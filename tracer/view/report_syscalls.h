/* The table of system calls, as text, JSON or CSV. */
#pragma once

#include "analysis/profile/syscalls.h"
#include "output/output.h"

/* Top is how many rows to show; 0 for all. */
void print_syscalls(const struct selection *selection, const struct syscall_table *syscalls,
		    enum output_format format, uint64_t top);
