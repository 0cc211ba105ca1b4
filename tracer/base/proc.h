/* What /proc says of a process, which may end at any moment. Nothing here prints. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

typedef VECTOR(pid_t) pid_list;

#define KERNEL_BUILD_ID_SIZE 20

/* A file is known by its build id if that has a size, and else by its inode. */
struct mapped_code {
	uint64_t start, end, offset;
	uint64_t inode;
	uint8_t build_id[KERNEL_BUILD_ID_SIZE], build_id_size;
	bool is_executable;
	const char *path;
};

/* A number in /proc/sys/kernel. */
long proc_kernel_setting(const char *name, long otherwise);

/* Whether we have the ptrace permission that reading its memory map takes. */
bool proc_may_inspect(pid_t pid);

/* The caller frees each of these. They are empty if the process is gone. */
pid_list proc_threads(pid_t pid);
pid_list proc_own_children(void);
char *proc_name(pid_t tid);
char **proc_command(pid_t tid);

struct proc_status {
	pid_t parent;
	uint64_t user_time, system_time; /* nanoseconds, of all its threads */
	bool is_alive; /* a zombie is not */
	bool is_stopped; /* by a signal or a debugger */
};

/* All zero if it is gone. */
struct proc_status proc_status(pid_t pid);

struct proc_maps {
	VECTOR(struct mapped_code) all;
	char *text; /* which the paths point into */
};

struct proc_maps proc_maps(pid_t tid);
void proc_maps_deinit(struct proc_maps *maps);

/* The pid that the process has in its own PID namespace, or 0. */
pid_t proc_innermost_pid(pid_t pid);

/* Where the process's executable began to run, or 0. */
uint64_t proc_entry_point(pid_t pid);

/* Reads as much as is mapped. Returns how much, or -1 with errno set. */
ssize_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

/* Sets of signals, with bit 0 for signal 1. */
struct proc_signals {
	uint64_t pending; /* for the thread or its process, and not blocked */
	uint64_t ignored; /* on request, or by default */
};

struct proc_signals proc_signals(pid_t tid);

/* Whether the thread may have a seccomp filter that we lack. */
bool proc_has_own_filter(pid_t tid);

struct proc_lineage {
	pid_t process, parent, tracer;
};

/* All zero if the thread is gone. */
struct proc_lineage proc_lineage(pid_t tid);
