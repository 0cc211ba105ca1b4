/* Tells the recorder which file a loaded module came from. Safe in hooks. */
#pragma once

#include <linux/limits.h>

#include "system/link_map.h"

/* Returns the file's index in ftr_shared.modules, or 0 if that table is full. */
uint32_t module_file_share(const struct loaded_file *loaded, char scratch[PATH_MAX]);
