/* Puts words and numbers together into strings. */
#pragma once

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

struct phrase {
	char text[64];
};

/* "1 call", or "1,234 calls". The noun is a short one of ours, whose plural ends in s. */
struct phrase counted(uint64_t count, const char *noun);

/* Appends to a string, which may be NULL at first, and may move. The caller frees it. */
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);

/* Within a function like printf: declares a string that holds its formatted arguments. */
#define AUTO_FORMATTED(name, format)                              \
	va_list arguments;                                        \
	va_start(arguments, format);                              \
	AUTO_FREE char *(name) = text_vformat(format, arguments); \
	va_end(arguments)
