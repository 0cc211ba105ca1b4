/*
 * Walks the stack of another process's thread, from its registers outwards. It goes by the rules
 * that libdw reads from the unwind tables, and by frame pointers in code that has none. libdw's own
 * walk cannot tell where a return address lies, and takes too long for every sample.
 *
 * Registers are those of x86-64, by their DWARF numbers.
 */
#pragma once

#include "symbols/binary.h"

#ifdef __x86_64__
#define CAN_WALK_STACKS true
#else
#define CAN_WALK_STACKS false
#endif

enum {
	WALK_FRAME_POINTER = 6,
	WALK_STACK_POINTER,
	WALK_PC = 16,
	WALK_REGISTERS
};

#define ALL_WALK_REGISTERS ((1U << WALK_REGISTERS) - 1)

struct located_code {
	struct binary *binary; /* NULL if the address is in no file that can be read */
	uint64_t bias;
};

/* The caller sets the members up to known, and leaves the others zero. */
struct stack_walk {
	bool (*read_word)(void *context, uint64_t address, uint64_t *word);
	struct located_code (*locate)(void *context, uint64_t address);
	void *context;
	/* These are of the current frame. */
	uint64_t registers[WALK_REGISTERS];
	uint32_t known; /* a bit for each register */
	bool is_caller; /* its pc is a return address, and not where it was stopped or interrupted
			 */
	bool is_guessed; /* some step on the way here was not by the tables alone */
	uint64_t pc_saved_at; /* or 0 */
};

/* An address within the instruction that the current frame is at. */
static inline uint64_t stack_walk_place(const struct stack_walk *walk)
{
	return walk->registers[WALK_PC] - walk->is_caller;
}

enum walk_step {
	WALK_STEPPED,
	WALK_ENDED, /* the frame is the thread's outermost */
	WALK_LOST, /* its caller cannot be found */
};

/* Whether an unwind table covers the current frame. */
bool stack_walk_has_rules(const struct stack_walk *walk);

enum walk_step stack_walk_next(struct stack_walk *walk);
