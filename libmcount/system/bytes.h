/*
 * The runtime's own string functions. Those of libc use vector registers, and the program may
 * replace them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment)
{
	return (value + alignment - 1) & -alignment;
}

/*
 * Copies upwards, so the ranges may overlap if the target is the lower. Returns the end of the
 * copy.
 */
static inline void *bytes_copy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
	return (char *)to + size;
}

static inline void bytes_clear(void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)bytes)[i] = 0;
}

/* Reads no further than the first difference. */
static inline bool bytes_equal(const void *a, const void *b, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const char *)a)[i] != ((const char *)b)[i])
			return false;
	return true;
}

/* FNV-1a, continued from an earlier hash. */
static inline uint64_t bytes_hash(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash;
}

/* The length up to the first such character, or to the end. */
static inline size_t text_span_until(const char *text, char stop)
{
	size_t length = 0;

	while (text[length] && text[length] != stop)
		length++;
	return length;
}

static inline size_t text_length(const char *text)
{
	return text_span_until(text, '\0');
}

/* The length of as much of the text as fits, without splitting a UTF-8 character. */
static inline size_t text_length_within(const char *text, size_t max_length)
{
	size_t length = 0;

	while (length < max_length && text[length])
		length++;
	for (int i = 0; i < 3 && length && (text[length] & 0xc0) == 0x80; i++)
		length--;
	return length;
}

/* Copies the text with its terminator, and returns the address of the new terminator. */
static inline char *text_append(char *to, const char *text)
{
	return (char *)bytes_copy(to, text, text_length(text) + 1) - 1;
}

/* The rest of text if it starts with prefix, or NULL. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = text_length(prefix);

	return bytes_equal(text, prefix, length) ? text + length : NULL;
}

static inline bool text_equal(const char *a, const char *b)
{
	return bytes_equal(a, b, text_length(b) + 1);
}
