/*
 * A place is where a value lies when a hook runs: in pieces of registers, in memory, or nowhere
 * that is known.
 */
#pragma once

#include <ftr/capture.h>
#include <stdbool.h>

#define MAX_PIECES 8
#define TO_HIGH_HALF (FTR_SOURCE_VECTOR_HIGH - FTR_SOURCE_VECTOR)

/* These extend enum ftr_source, and never reach the runtime. */
enum {
	SOURCE_STACK = 254, /* the address of the first stack argument */
	SOURCE_CONSTANT,
};

/*
 * A piece holds the value's bytes from start on, in the source's lowest bytes. A piece of
 * SOURCE_STACK lies among the stack arguments, and its constant is its offset there.
 */
struct piece {
	uint8_t start, size, source;
	bool is_bit; /* the piece is a byte of which only the lowest bit is valid */
	uint64_t constant;
};

struct place {
	struct piece pieces[MAX_PIECES];
	uint8_t piece_count;
	uint32_t offset; /* where the value begins, among the pieces' bytes */
	struct ftr_capture path; /* the way to the value in memory, if this has steps */
	bool is_explicit; /* the user named the register, so it is not doubted */
	const char *caveat; /* why any missing bytes are not known */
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

/* For a vector register this adds both halves, if the size needs them. */
void place_add_piece(struct place *place, unsigned start, unsigned size, uint8_t source);

/* The first stack argument is at offset 0. */
struct place place_on_stack(uint32_t offset);

static inline bool place_is_on_stack(const struct place *place)
{
	return place->path.steps && place->path.source == SOURCE_STACK;
}

/* Whether any part of the value is among the stack arguments. */
bool place_uses_stack(const struct place *place);

/* If the first size bytes are a piece on the stack, returns a place with the path to them. */
struct place place_resolved(struct place place, unsigned size);

/*
 * The place of the pointer to this object. It is unknown unless a pointer leads to the object's
 * start.
 */
struct place place_of_address(struct place object);

struct place place_plus(struct place place, int64_t offset);

/* The place that the pointer in this place points to. */
struct place place_behind(struct place place);

/* The piece that holds all of the place's first size bytes, or NULL. */
const struct piece *place_piece(const struct place *place, unsigned size);

/* The registers that a place or a source needs, as a set like an instruction's reads and writes. */
uint64_t place_registers(const struct place *place);
uint64_t source_register(uint8_t source);
