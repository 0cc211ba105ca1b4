/* Decides whether tracing can go on under a seccomp filter that the program is installing. */
#pragma once

#include "system/sandbox.h"

/*
 * Call this before a filter is installed. NULL stands for strict mode, or for a ban on reading the
 * clock. If the filter leaves too little to trace with, this tells the recorder and stops tracing.
 * Returns the earlier state, for seccomp_undo.
 */
struct sandbox seccomp_prepare(const struct sock_fprog *filter);

/* Forgets a filter that the kernel has refused, and resumes tracing if the filter stopped it. */
void seccomp_undo(struct sandbox before);

/* Whether the runtime could start in a new program, which will not know of the filters. */
bool seccomp_allows_exec(void);
