/* What the recorder knows of each system call: its name, its site, and how to show its values. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "base/map.h"

/*
 * The kernel's own errors. The second is EINTR if a handler runs; otherwise the call begins again.
 */
#define ERESTARTSYS 512
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

enum syscall_role {
	SYSCALL_PLAIN,
	SYSCALL_TRIVIAL, /* takes next to no time, so it measures the stops around it */
	SYSCALL_OPEN,
	SYSCALL_CLOSE,
	SYSCALL_MAP,
	SYSCALL_REMAP, /* its first argument is an address */
	SYSCALL_EXEC,
	SYSCALL_CLONE,
	SYSCALL_PTRACE,
	SYSCALL_WRAPPED, /* the runtime makes it on the program's behalf */
};

struct syscall_kind {
	char *name; /* as the trace has it */
	const char *arguments; /* a letter for each: p a path, d a descriptor, - anything else */
	enum syscall_role role;
	const struct restart_rule *rule; /* NULL if an ignored signal does it no harm */
	bool is_native; /* of our own table, so that its structures are as ours */
	bool gives_address, shows_arguments;
	uint32_t site; /* 0 until it is needed */
};

/* All zero is empty. */
struct syscall_kinds {
	KEYED_VECTOR(struct syscall_kind *) all; /* by architecture and number */
};

struct syscall {
	struct syscall_kind *kind;
	uint64_t number, arguments[6];
};

void syscall_kinds_deinit(struct syscall_kinds *kinds);

/* The architecture is an AUDIT_ARCH_ value: one process can use several tables. */
struct syscall_kind *syscall_kind_of(struct syscall_kinds *kinds, uint32_t architecture,
				     uint64_t number);

/* The call's first path, from the stopped thread's memory; or NULL. The caller frees it. */
char *syscall_path(const struct syscall *call, pid_t tid);

/* These append annotations. */
void syscall_put_arguments(const struct syscall *call, pid_t tid, byte_buffer *items);
void syscall_put_result(const struct syscall *call, int64_t result, bool failed,
			byte_buffer *items);
