/* Strings. Functions that return char * give a new string, which the caller frees. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

char *text_copy(const char *text);
PRINTF_LIKE(1) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_vformat(const char *format, va_list arguments);
/* Appends to a string, which may be NULL at first, and may move. The caller frees it. */
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);
char *text_hex(const uint8_t *bytes, size_t size);

/* In characters of UTF-8. */
size_t text_length(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Cuts off the blanks at both ends, in place. The result is not a new string. */
char *text_trim(char *text);

/* What follows the last slash. */
const char *text_basename(const char *path);

/*
 * Gives the code point of the UTF-8 character at text, and returns its length; or 0 if it is
 * malformed.
 */
size_t text_decode(const char *text, uint32_t *code_point);

/* Whether a byte of UTF-8 is one that no character begins with. */
static inline bool is_continuation_byte(unsigned byte)
{
	return (byte & 0xc0) == 0x80;
}

/* True for control characters, and for those that reorder or break a line. */
bool text_acts_on_terminal(uint32_t code_point);

/* Makes text safe for a terminal: such characters, and invalid UTF-8, become \n, \x1b and so on. */
char *text_printable(const char *text);

/* "a, b, c and 7 more", with at most max_named of the items named. */
char *text_list(char *const *items, size_t count, size_t max_named);

/* A NULL-terminated list of words as one shell command. */
char *text_command(char *const *words);

/* Splits terminated strings that lie end to end into a NULL-terminated list. */
char **words_split(const char *text, size_t size);
/* NULL is copied as an empty list. */
char **words_copy(char *const *words);
/* Appends a copy, and may move the list. */
void words_add(char ***words, const char *word);
bool words_contain(char *const *words, const char *word);
void words_destroy(char **words);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Within a function like printf: declares a string that holds its formatted arguments. */
#define AUTO_FORMATTED(name, format)                              \
	va_list arguments;                                        \
	va_start(arguments, format);                              \
	AUTO_FREE char *(name) = text_vformat(format, arguments); \
	va_end(arguments)
