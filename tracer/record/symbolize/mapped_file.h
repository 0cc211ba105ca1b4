/*
 * Finds the file that a process has mapped, when its path leads elsewhere or nowhere: the file may
 * be unlinked or replaced, in another mount namespace, or never on any disk.
 */
#pragma once

#include <ftr/protocol.h>

#include "symbols/binary.h"

/* The file, known by the path; or NULL. The build id is empty if it has none. */
struct binary *mapped_file_open(struct ftr_mapping where, const char *path, const char *build_id);

/* For a module that was asked about again. A process that waits has it mapped, unlike the last. */
struct symbolizer;
struct symbolizer_module *mapped_file_retry(struct symbolizer *symbolizer, uint32_t index);
