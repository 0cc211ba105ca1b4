/* Where a value lies when a hook runs: in pieces, in memory, or nowhere that is known. */
#pragma once

#include <ftr/capture.h>
#include <stdbool.h>

#define MOST_PIECES 4

enum {
	SOURCE_RAX = 0,
	SOURCE_RCX = 1,
	SOURCE_RDX = 2,
	SOURCE_RSI = 6,
	SOURCE_RDI = 7,
	SOURCE_R8 = 8,
	SOURCE_R9 = 9,
	SOURCE_R10 = 10,
	SOURCE_R11 = 11,
	SOURCE_CONSTANT = 255,
};

/* The value's bytes from start on are the source's lowest. */
struct piece {
	uint8_t start, size, source;
	uint64_t constant;
};

struct place {
	struct piece pieces[MOST_PIECES];
	uint8_t piece_count;
	uint32_t offset; /* into the pieces */
	struct ftr_capture path; /* to memory, if it has steps */
	bool as_asked; /* the user named the register, so it is not doubted */
	const char *caveat; /* for whatever is not there */
};

static inline struct place place_unknown(const char *caveat)
{
	return (struct place){ .caveat = caveat };
}

static inline bool place_is_known(const struct place *place)
{
	return place->piece_count || place->path.steps;
}

struct place place_in_register(uint8_t source);

/* The first stack argument is at 0. */
struct place place_on_stack(uint32_t offset);

struct place place_plus(struct place place, int64_t offset);

/* Where the pointer that lies in this place points. */
struct place place_behind(struct place place);

/* The piece that has all of the place's first size bytes, or NULL. */
const struct piece *place_piece(const struct place *place, unsigned size);

/* The registers that it needs, as in an instruction's reads and writes. */
uint32_t place_registers(const struct place *place);
uint32_t source_register(uint8_t source);
