/*
 * Finds the file that a process has mapped, when its path leads elsewhere or nowhere: the file may
 * be unlinked or replaced, in another mount namespace, or never on any disk.
 */
#pragma once

#include <ftr/protocol.h>

#include "base/proc.h"
#include "symbols/binary.h"

/* The file, known by the path; or NULL. The build id is empty if it has none. */
struct binary *mapped_file_open(struct ftr_mapping where, const char *path, const char *build_id);

/* The same for a mapping that is known. */
struct binary *mapped_file_search(pid_t pid, const struct mapped_code *code, const char *path,
				  const char *build_id);

/* Where libmcount.a keeps its code in a static program. */
#define RUNTIME_SECTION "ftr_runtime"

/* The file at the place, known by the path; or NULL, also if a build id is given and differs. */
struct binary *mapped_file_open_at(const char *place, const char *path, const char *build_id);

#define VDSO "[vdso]"

struct binary *mapped_file_open_vdso(void);

/* The mapping's path, without the kernel's remark that it has been deleted. The caller frees it. */
char *mapped_file_path(const struct mapped_code *code);
