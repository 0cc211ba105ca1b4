/* What was recorded, where, and how completely. */
#pragma once

#include "analysis/read/selection.h"
#include "output/output.h"

void print_info(const struct selection *selection, enum output_format format);

/* Only its lists of processes and threads. */
void print_task_info(const struct selection *selection, enum output_format format);
