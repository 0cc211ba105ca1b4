/*
 * A time namespace adds an offset to CLOCK_MONOTONIC. The runtime and the recorder each subtract
 * their own offset, so that FTR_CLOCK_MONOTONIC is the same clock wherever they run.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FTR_TIME_OFFSETS "/proc/self/timens_offsets"
#define FTR_OWN_TIME "/proc/self/ns/time"
#define FTR_CHILDRENS_TIME "/proc/self/ns/time_for_children"

/* The text of the offsets file and of the two links, each padded with zeros. */
struct ftr_time_namespace {
	char offsets[64], own[24], childrens[24];
};

static inline int64_t ftr_take_integer(const char **text)
{
	int64_t value = 0;

	while (**text == ' ')
		++*text;

	const bool is_negative = **text == '-';

	for (*text += is_negative; **text >= '0' && **text <= '9'; ++*text)
		value = value * 10 + (**text - '0');
	return is_negative ? -value : value;
}

/*
 * Gives the offset in nanoseconds. Returns false after unshare, when the file describes the
 * children's namespace and not this one.
 */
static inline bool ftr_monotonic_offset(const struct ftr_time_namespace *facts, int64_t *offset)
{
	const char *text = facts->offsets;

	for (unsigned i = 0; i < sizeof(facts->own); i++)
		if (facts->own[i] != facts->childrens[i])
			return false;
	/* The first line is "monotonic SECONDS NANOSECONDS". */
	while (*text && *text != ' ')
		text++;
	*offset = ftr_take_integer(&text) * 1000000000;
	*offset += ftr_take_integer(&text);
	return true;
}
