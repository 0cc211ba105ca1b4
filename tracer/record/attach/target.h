/* A running process as it is seen from outside: its memory, and the files that it has loaded. */
#pragma once

#include "base/proc.h"
#include "symbols/program/stack_walk.h"

enum file_role {
	FILE_PLAIN,
	FILE_LOADER,
	FILE_LIBC,
	FILE_ALLOCATOR, /* it has a malloc of its own */
	FILE_RUNTIME, /* with no binary if it is of another build of ftr */
	FILE_PYTHON_RUNTIME,
	FILE_VDSO,
};

struct target_file {
	uint64_t start, end, bias, inode;
	char *path;
	struct binary *binary; /* NULL if it cannot be read */
	enum file_role role;
	bool is_executable;
	uint32_t module; /* its shared index, once the recorder has foreseen it; or 0 */
};

struct target {
	pid_t pid;
	pid_t tid; /* of a living thread, since the first may have ended */
	int memory; /* it leads nowhere once the process has made an exec */
	struct proc_maps maps;
	VECTOR(struct target_file) files; /* by address */
	KEYED_VECTOR(uint8_t *) pages; /* that walks have read; NULL if one cannot be */
};

/* Prints nothing. Returns false with errno set, and needs deinit either way. */
bool target_init(struct target *target, pid_t pid);
void target_deinit(struct target *target);

/* False once the process has ended, or has made an exec. */
bool target_is_there(const struct target *target);

/* Reads the list of mappings again. Files that were known are not opened again. */
void target_refresh(struct target *target);

/* These return NULL if there is none. */
struct target_file *target_file_at(const struct target *target, uint64_t address);
struct target_file *target_file_as(const struct target *target, enum file_role role);
struct target_file *target_executable(const struct target *target);
const struct mapped_code *target_mapping_at(const struct target *target, uint64_t address);

/* The address in memory of what the file exports; or 0. The file may be NULL. */
uint64_t target_export(const struct target_file *file, const char *name);

/* Writing works on read-only pages too. */
bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size);
bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size);

/* Begins a walk of a stopped thread's stack. The caller sets its registers. */
struct stack_walk target_walk(struct target *target);
