/*
 * Whether a call that -F may choose is open in this process. While none is, the recorder's filter
 * drops every other call, so the hooks need not read its values, which can take system calls.
 *
 * A fiber may take a call to another thread, so the scope is the process's. Each doubt leaves it
 * open: a call whose return is never seen costs time, and loses no value. Safe in hooks.
 */
#pragma once

#include <ftr/plan.h>
#include <stdbool.h>

/* A bit for each open call. */
extern uint64_t scope_calls __attribute__((visibility("hidden")));

/* How many of the action's captures are wanted now. */
static inline size_t scope_captures(const struct ftr_action *action, bool returning)
{
	if (action->needs_scope && !__atomic_load_n(&scope_calls, __ATOMIC_RELAXED))
		return 0;
	return returning ? action->exit_captures : action->entry_captures;
}

/* A call is known by its stack position. */
void scope_enter(uintptr_t position);

/* Follows the entry of a tail call. The chain will end with the return of any one of its calls. */
void scope_note_tail_call(uintptr_t position);

void scope_leave(uintptr_t position, bool has_opened);

static inline void scope_note_return(const struct ftr_action *action, uintptr_t position)
{
	if (__atomic_load_n(&scope_calls, __ATOMIC_RELAXED))
		scope_leave(position, action->flags & FTR_ACTION_OPENS_SCOPE);
}

/* For a process with calls that -F may choose, and whose entries and exits cannot be paired. */
void scope_keep_open(void);
