/* The fields of A64 instructions, and those of loads and stores in full. */
#pragma once

#include "values/types/place.h"

/* The source that stands for the zero register. */
#define SOURCE_ZERO SOURCE_CONSTANT

static inline uint32_t bits_of(uint32_t word, unsigned highest, unsigned lowest)
{
	return word << (31 - highest) >> (31 - highest + lowest);
}

/* The source that a register field names, where 31 is the zero register. */
static inline uint8_t general_at(uint32_t word, unsigned lowest)
{
	return bits_of(word, lowest + 4, lowest) == 31 ? SOURCE_ZERO :
							 (uint8_t)bits_of(word, lowest + 4, lowest);
}

static inline uint8_t vector_at(uint32_t word, unsigned lowest)
{
	return (uint8_t)(FTR_SOURCE_VECTOR + bits_of(word, lowest + 4, lowest));
}

/* The lowest bit of each register field. */
enum {
	RD = 0,
	RN = 5,
	RA = 10,
	RM = 16,
};

/* A load or a store of one register or two, at a fixed distance from a base. */
struct transfer {
	bool is_load;
	uint8_t sources[2], count;
	uint8_t size; /* of each register's transfer, in bytes */
	uint8_t base;
	int32_t offset;
	int32_t step; /* what is added to the base afterwards */
};

bool aarch64_transfer(uint32_t word, struct transfer *transfer);

/* Whether the instruction is any kind of load or store. */
static inline bool touches_memory(uint32_t word)
{
	return (word & 0x0a000000) == 0x08000000;
}
