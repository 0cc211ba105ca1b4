/* Standard output: buffered, and on a terminal paged and coloured. For one thread. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/bytes.h"
#include "output/phrase.h"

enum color_choice {
	COLOR_AUTO,
	COLOR_YES,
	COLOR_NO,
};

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
};

#define OUTPUT_BUFFER 65536
#define OUT_STEP 32

extern struct output {
	bool color;
	bool closed; /* by the reader, or by an error: long loops should stop */
	size_t used;
	byte_buffer *capture; /* if it is not NULL, it gets the output instead */
	char buffer[OUTPUT_BUFFER + OUT_STEP];
} output;

void output_open(bool may_page, enum color_choice color);
/* Waits for the pager. Fails if a write did, but not because the reader had seen enough. */
bool output_close(void);

void output_flush(void);
void out_long(const char *bytes, size_t size);
void out_long_repeat(char c, size_t count);

/* Room for size bytes, at most OUTPUT_BUFFER, which the caller fills. */
static inline char *out_claim(size_t size)
{
	if (unlikely(size > OUTPUT_BUFFER - output.used))
		output_flush();
	output.used += size;
	return output.buffer + output.used - size;
}

static inline void out_bytes(const char *bytes, size_t size)
{
	if (unlikely(size > OUTPUT_BUFFER))
		out_long(bytes, size);
	else
		memcpy(out_claim(size), bytes, size);
}

static inline void out_text(const char *text)
{
	out_bytes(text, strlen(text));
}

static inline void out_buffer(const byte_buffer *buffer)
{
	out_bytes((const char *)buffer->items, buffer->count);
}

static inline void out_repeat(char c, size_t count)
{
	if (unlikely(count > OUTPUT_BUFFER))
		out_long_repeat(c, count);
	else if (count)
		memset(out_claim(count), c, count);
}

/* For at most OUTPUT_BUFFER bytes, whose memory is a multiple of OUT_STEP. It needs no call. */
static inline void out_padded(const char *bytes, size_t size)
{
	char *to = out_claim(size);

	for (size_t done = 0; done < size; done += OUT_STEP)
		memcpy(to + done, bytes + done, OUT_STEP);
}

PRINTF_LIKE(1) void out_format(const char *format, ...);

/* For text that came from the traced program or from a file. */
void out_printable(const char *text);

/* These two make all that they format safe to print. The second adds a newline. */
PRINTF_LIKE(1) void out_safe(const char *format, ...);
PRINTF_LIKE(1) void out_line(const char *format, ...);

/* As out_format, in one of the styles below. */
PRINTF_LIKE(2) void out_styled(const char *style, const char *format, ...);

/* Aligned to the right of width columns. */
void out_right(const char *text, size_t width);
void out_number(uint64_t number, size_t width);

/* PERCENT_WIDTH columns. */
void out_percent(uint64_t part, uint64_t whole);

/* DURATION_WIDTH columns, coloured by magnitude. */
void out_duration(uint64_t ns);

/* The style that colours a duration by its magnitude; NULL for a short time. */
const char *duration_style(uint64_t ns);

#define STYLE_PLAIN "\033[0m"
#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"

static inline void out_style(const char *style)
{
	if (output.color)
		out_text(style);
}
