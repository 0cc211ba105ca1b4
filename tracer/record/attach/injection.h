/* Loads the runtime into a running process, and has it join the session. No code is changed yet. */
#pragma once

#include "record/attach/borrowed.h"

/* An address in the file that has the process's CPython; or 0. */
uint64_t python_in(const struct target *target);

/* Says why if it fails. Only one thread is ever stopped, and none is left so. */
bool inject_runtime(struct halt *halt, struct libc_places libc, bool with_python);
