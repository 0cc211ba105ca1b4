/*
 * The one error convention: a function that fails says why, once, where the context is known, and
 * returns false or NULL. Each message is one line on stderr, whatever its arguments hold.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

PRINTF_LIKE(1) void log_message(const char *format, ...);

/*
 * Later messages start with "PATH:LINE: ", until this is called with NULL. The path is not copied.
 */
void log_set_location(const char *path, unsigned line);

/* From now on, no message is printed twice. This is for commands that repeat their work. */
void log_drop_repeats(void);

#define warning(...) log_message("warning: " __VA_ARGS__)
#define fail(...) (log_message(__VA_ARGS__), false)
