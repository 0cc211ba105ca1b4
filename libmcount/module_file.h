/* Telling the recorder which file a loaded module came from. Safe in hooks. */
#pragma once

#include <link.h>
#include <linux/limits.h>
#include <stdint.h>

/* The file's index in ftr_shared.modules, or 0 if that is full. */
uint32_t module_file_share(const struct link_map *map, uintptr_t start, char scratch[PATH_MAX]);
