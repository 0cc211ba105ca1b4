/*
 * The system calls that any signal cuts short and that the kernel does not take up again: their
 * time limits, and what is left of one that has done a part. Each is asked of a stopped thread.
 */
#pragma once

#include "record/ptrace/syscall_kinds.h"

/* The word is the call's name between blanks. NULL for any other call. */
const struct restart_rule *restart_rule_of(const char *word);

/* Whether a signal is the cause of this result, and the call has done nothing. */
bool syscall_was_interrupted(const struct syscall *call, pid_t tid, int64_t result);

/* Whether a signal may end such a call when it has done only a part. */
bool syscall_may_end_short(const struct syscall_kind *kind);

struct time_limit {
	uint64_t ns; /* 0 if there is none, or it cannot be learnt */
	int64_t result; /* of a call that reaches it */
};

struct time_limit syscall_time_limit(const struct syscall *call, pid_t tid);

/*
 * Whether the call would have gone on after its latest part had this result, if no signal had come;
 * and how. All its parts have done so much. What is left of a vector could be described only in the
 * program's memory, so it goes one piece at a time, by a call whose third argument is the size.
 */
bool syscall_rest(const struct syscall *call, pid_t tid, int64_t result, uint64_t done,
		  struct syscall *rest);
