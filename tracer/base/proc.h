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
pid_list proc_all(void);
pid_list proc_threads(pid_t pid);
pid_list proc_own_children(void);
char *proc_name(pid_t tid);
char **proc_command(pid_t tid);

/* The first thread may have ended before the others. 0 if there is none. */
pid_t proc_living_thread(pid_t pid);

/* The inode of its namespace of a kind such as "pid"; or 0. */
uint64_t proc_namespace(pid_t tid, const char *kind);

struct proc_status {
	pid_t parent;
	uint64_t user_time, system_time; /* nanoseconds, of all its threads */
	uint64_t start_time; /* since the boot */
	bool is_alive; /* a zombie is not */
	bool is_stopped; /* by a signal or a debugger */
	bool is_asleep;
	bool is_uninterruptible; /* so it cannot be stopped until it wakes */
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

/* Its effective user, or ours if it is gone. */
uid_t proc_user(pid_t tid);
uint64_t proc_locked_memory(pid_t tid);
bool proc_has_shadow_stack(pid_t tid);

struct proc_blocked {
	int64_t call_number; /* -1 unless it is in a system call */
	uint64_t arguments[6];
	uint64_t sp, pc; /* 0 if the thread is running, or we lack the permission to trace it */
	bool is_hidden; /* we lack that */
};

struct proc_blocked proc_blocked(pid_t tid);

/* Its limit on address space, or with 0 our own. */
uint64_t proc_address_limit(pid_t pid);
