/* The trace file's framing, which docs/file-format.md specifies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "headers are written as they lie in memory");

#define TRACE_MAGIC "\211ftr\r\n\032\n"
#define TRACE_MAGIC_SIZE 8
#define TRACE_VERSION 2
#define TRACE_TIME_SHIFT 3

/* Newer compilers warn of a string that fills an array, and leaves no room for its end. */
#if __has_attribute(nonstring)
#define UNTERMINATED __attribute__((nonstring))
#else
#define UNTERMINATED
#endif

struct file_header {
	char magic[TRACE_MAGIC_SIZE] UNTERMINATED;
	uint32_t version;
	uint32_t time_unit; /* nanoseconds */
	uint32_t checksum; /* of the fields above */
};

#define BLOCK_MARKER "\373blk"
#define BLOCK_MAX_HEAD 256
#define BLOCK_MAX_BODY (64 << 20)

enum block_type {
	BLOCK_RUNS = 1,
	BLOCK_MODULES,
	BLOCK_FUNCTIONS,
	BLOCK_SITES,
	BLOCK_SOURCES,
	BLOCK_LOCATIONS,
	BLOCK_PROCESSES,
	BLOCK_THREADS,
	BLOCK_NOTES,
	BLOCK_ENDS,
	BLOCK_COSTS,
	BLOCK_COST_SAMPLES,
	BLOCK_CALL_LINES,
	BLOCK_COUNTERS,
	BLOCK_SAMPLED_ADDRESSES,
	BLOCK_GAPS,
	BLOCK_VALUE_NAMES,
	BLOCK_TABLES, /* one more than the last type that holds records */
	BLOCK_EVENTS = 64,
	BLOCK_WAITS,
	BLOCK_SAMPLES,
	BLOCK_PATHS = 80,
};

/*
 * A block's header is followed by its head, which is read when the file is opened, and by its body,
 * which is read on demand.
 */
struct block_header {
	char marker[4] UNTERMINATED;
	uint32_t head_checksum; /* of the rest of this header, and the head */
	uint16_t type;
	uint16_t head_size;
	uint32_t body_size;
	uint32_t body_checksum;
};

struct block_start {
	struct block_header header;
	uint8_t head[BLOCK_MAX_HEAD];
};

uint32_t format_checksum(const void *bytes, size_t size);
uint32_t format_head_checksum(const struct block_start *block);

/* ---- Event blocks ---- */

#define BLOCK_MAX_EVENTS (1 << 17)
#define BLOCK_MAX_EXTRA (16 << 20)
/* A block ends at the event that takes its annotations past this size. */
#define ENCODED_EXTRA_BYTES (192 << 10)

/* An opening stack of up to this many frames is stored whole. */
#define BLOCK_WHOLE_STACK 256

/* A token above TOKEN_EXIT is an entry, whose site is the token minus TOKEN_EXIT. */
enum token {
	TOKEN_GENERAL = 0, /* flags and site are among the extra bytes */
	TOKEN_NOTE = 1, /* kind and counted payload are among the extra bytes */
	TOKEN_EXIT = 15,
};

enum note_kind {
	NOTE_PAUSE = 1,
	NOTE_TRACER_WORK,
	NOTE_MARK,
};

/* A time delta of this or more has its excess among the extra bytes. */
#define DELTA_ESCAPE 15

/* From format 2 on, a block's body says after its columns how they are laid out. */
enum column_layout {
	LAYOUT_DENSE,
	/* A token with TOKEN_NO_DELTA has a delta of 0, which its column leaves out. */
	LAYOUT_SPARSE,
};

#define TOKEN_NO_DELTA 0x8000

/* The head of an event block: these numbers, as varints. Times are in the file's unit. */
struct event_summary {
	uint64_t thread;
	uint64_t sequence; /* counts the thread's blocks from 0 */
	uint64_t events;
	uint64_t calls;
	uint64_t first_time, last_time;
	uint64_t opening_depth, least_depth, closing_depth;
};

void event_summary_put(byte_buffer *head, const struct event_summary *summary);
bool event_summary_take(struct cursor *head, struct event_summary *summary);

/* ---- Sideband blocks: waits, and samples ---- */

#define SIDEBAND_BLOCK_MAX_BODY 16384

/* The head of a sideband block: these numbers, as varints. */
struct sideband_summary {
	uint64_t thread;
	uint64_t sequence;
	uint64_t first_time, last_time;
};

void sideband_summary_put(byte_buffer *head, const struct sideband_summary *summary);
bool sideband_summary_take(struct cursor *head, struct sideband_summary *summary);
