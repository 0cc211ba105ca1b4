/*
 * Collects the stops and ends of the recorder's children and tracees.
 *
 * Asking the kernel for any child takes time in proportion to the tracees, and asking for one does
 * not. SIGCHLD names one, but two signals may merge. So in a crowd the threads that ran of late are
 * asked too, and a search of all, which finds any other, waits until it is due.
 */
#pragma once

#include "record/ptrace/tracees.h"

struct child_change {
	pid_t pid;
	int status;
	uint64_t peak_memory; /* in bytes, of a process that has ended */
};

/* It may remove tracees, but must resume none, or the first to stop could starve the rest. */
typedef void change_taker(void *context, struct child_change change);

/*
 * Takes what has happened, without blocking, and returns whether any child is left. The pid is the
 * one that SIGCHLD named last, or 0.
 */
bool reap_changes(struct tracees *tracees, pid_t signalled, change_taker *take, void *context);

/* How soon reap_changes must be called again even if no signal comes; or UINT64_MAX. */
uint64_t reaping_due_in(const struct tracees *tracees, uint64_t now);
