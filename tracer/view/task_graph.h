/* What `ftr graph --task` prints: each process under its parent, with its threads and their times.
 */
#pragma once

#include "analysis/read/selection.h"

bool print_task_graph(const struct selection *selection);
