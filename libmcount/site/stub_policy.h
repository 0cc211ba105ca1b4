/* Which return addresses must stay as they are, because some code reads them. Safe in hooks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a call that returns to this address may return through a stub instead. */
bool stub_is_allowed(uintptr_t caller);

/* Whether this process has a sanitizer, as far as is known from the files that have been opened. */
bool stub_policy_sees_sanitizer(void);
