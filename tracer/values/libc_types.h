/* The types that the table of libc functions is written in, with their constants. */
#pragma once

#include "values/types/type.h"

enum libc_role {
	ROLE_PLAIN,
	ROLE_BUFFER, /* bytes, as many as the length says */
	ROLE_LIMITED, /* text that is no longer than the length says */
	ROLE_LENGTH,
	ROLE_FACTOR,
	ROLE_CREATION_MODE, /* passed only if the flags before it create a file */
};

struct libc_type {
	const char *name;
	struct type type;
	enum libc_role role;
};

/* The name is not terminated, and must be that of a known type. */
const struct libc_type *libc_type_named(const char *name, size_t length);
