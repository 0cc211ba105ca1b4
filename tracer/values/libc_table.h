/* Each row is RESULT NAME...(PARAMETER...), in the types of libc_types.c. NULL ends them. */
#pragma once

extern const char *const libc_table[];
