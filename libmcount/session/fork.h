/*
 * Lets a child's stream start with the calls that were open in its parent.
 *
 * Each hook compares a thread-local word with one in a page that a fork wipes, so a child notices
 * any kind of fork. The parent marks the fork in its stream, and the calls that were open at that
 * mark are resumed in the child.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

void fork_prepare(void);
void fork_finish_parent(void);
void fork_finish_child(void);

/* Makes libc's fork call the three functions above. Not for hooks. */
void fork_init(void);

/*
 * vfork.S calls these before and after the system call. Signals are blocked in between, and the
 * first returns the old mask.
 */
uint64_t vfork_prepare(void);
pid_t vfork_finish(long result, uint64_t mask);

/* Names memory that the parent must free if this is a vfork child and its exec succeeds. */
void vfork_free_after_exec(void *memory, size_t size);
