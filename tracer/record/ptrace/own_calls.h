/*
 * Tells the tracer's system calls from the program's: those that its libraries' code makes, and
 * those that the loader makes for their files and their memory.
 */
#pragma once

#include <ftr/protocol.h>

#include "record/ptrace/syscall_kinds.h"

#define MAX_OWN_SPANS 4

/* Of one program image; a fork copies it. All zero has nothing of the tracer's. */
struct own_code {
	struct ftr_span spans[MAX_OWN_SPANS];
	uint32_t span_count;
	bool is_loading, is_mapped; /* a library of ours, from this descriptor */
	int descriptor;
};

/* After an exec: looks for libmcount.a in the program itself. */
void own_code_init(struct own_code *own, pid_t pid);

enum call_owner {
	OWNER_PROGRAM,
	OWNER_LOADER, /* for the tracer */
	OWNER_RUNTIME,
};

/* At a call's entry, made from the address. The libraries are as LD_PRELOAD has them, or NULL. */
enum call_owner own_code_judge(const struct own_code *own, const char *libraries,
			       const struct syscall *call, pid_t tid, uint64_t address);

/* When a call of the loader's has succeeded. */
void own_code_learn(struct own_code *own, const struct syscall *call, int64_t result);
