/* Where a value lies when a hook runs: in pieces, in memory, or nowhere that is known. */
#pragma once

#include <ftr/capture.h>
#include <stdbool.h>

#define MAX_PIECES 8
#define TO_HIGH_HALF (FTR_SOURCE_VECTOR_HIGH - FTR_SOURCE_VECTOR)

/* Beside those of enum ftr_source; they never reach the runtime. */
enum {
	SOURCE_STACK = 254, /* the address of the first stack argument */
	SOURCE_CONSTANT,
};

/*
 * The value's bytes from start on are the source's lowest. Those of SOURCE_STACK are among the
 * stack arguments, and the constant is their offset there.
 */
struct piece {
	uint8_t start, size, source;
	bool is_bit; /* it is a byte of which only the lowest bit has been set */
	uint64_t constant;
};

struct place {
	struct piece pieces[MAX_PIECES];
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

/* Of a vector register it takes both halves, if the size needs them. */
void place_add_piece(struct place *place, unsigned start, unsigned size, uint8_t source);

/* The first stack argument is at 0. */
struct place place_on_stack(uint32_t offset);

static inline bool place_is_on_stack(const struct place *place)
{
	return place->path.steps && place->path.source == SOURCE_STACK;
}

/* Whether any of it is among the stack arguments. */
bool place_uses_stack(const struct place *place);

/* Gives the path to the first size bytes if they are a piece on the stack. */
struct place place_resolved(struct place place, unsigned size);

/* Where the pointer lies that leads to this place, if it is the start of what that points to. */
struct place place_of_address(struct place object);

struct place place_plus(struct place place, int64_t offset);

/* Where the pointer that lies in this place points. */
struct place place_behind(struct place place);

/* The piece that has all of the place's first size bytes, or NULL. */
const struct piece *place_piece(const struct place *place, unsigned size);

/* The registers that it needs, as in an instruction's reads and writes. */
uint64_t place_registers(const struct place *place);
uint64_t source_register(uint8_t source);
