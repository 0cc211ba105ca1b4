/*
 * Numbers as people read them. Texts are returned by value, so they can be used within an
 * expression.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PS_PER_NS 1000UL
#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* What a profile sums. */
enum unit {
	UNIT_TIME,
	UNIT_BYTES,
	UNIT_NUMBER,
};

struct short_text {
	char text[32];
};

/* Writes "  1.234 us": always DURATION_WIDTH characters, and no terminator. */
#define DURATION_WIDTH 10
void duration_write(char *to, uint64_t ns);

/* "1.234 us" */
struct short_text duration_text(uint64_t ns);

/* Reads "1.5ms" or "2 s". A bare number is in the given unit. */
bool duration_parse(const char *text, uint64_t bare_unit, uint64_t *ns);

/* "1,234,567" */
struct short_text count_text(uint64_t count);

/* "-12.5": with two decimals at most. */
struct short_text decimal_text(double number);

/* "2.9 MB" */
struct short_text size_text(uint64_t bytes);

/* Writes " 12.34%": always PERCENT_WIDTH characters, and no terminator. */
#define PERCENT_WIDTH 7
void percent_write(char *to, uint64_t part, uint64_t whole);

/* "12.34%" */
struct short_text percent_text(uint64_t part, uint64_t whole);

/* Unlike the functions above, these may exceed 100%. For "12.34%" the second gives 1234. */
struct short_text share_text(uint64_t part, uint64_t whole);
uint64_t percent_hundredths(uint64_t part, uint64_t whole);

/* "SIGSEGV (Segmentation fault)"; the caller frees it. */
char *signal_text(int number);

uint64_t monotonic_ns(void);
