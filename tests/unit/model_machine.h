/*
 * A machine that runs random programs, gives the events that their hooks would, and knows each
 * call's true parent. An event's time is its serial number.
 */
#pragma once

#include "record/pipeline/repair.h"

#define FUNCTIONS 8
#define STEPS 3000
#define DEEPEST 24
#define FIBERS 6
#define NO_CALL 0

#define HOME_STACK 0x100000U
#define ALTERNATE_STACK (HOME_STACK + STACK_BYTES(64 << 10))
#define FIBER_STACKS 0x20U /* so that positions wrap round */
#define FIBER_STACK_SIZE STACK_BYTES(16 << 10)

enum habit {
	CYG = 1 << 0, /* the hook style; else returns go through stubs */
	INLINING = 1 << 1,
	TAIL_CALLS = 1 << 2,
	JUMPS = 1 << 3,
	SIGNALS = 1 << 4,
	SWITCHES = 1 << 5,
	TRAMPOLINE = 1 << 6, /* fibers begin with an ordinary call */
	LIBRARY_CALLS = 1 << 7, /* setjmp and longjmp among them */
};

struct call {
	uint64_t id; /* the time of its entry */
	uint32_t function, host;
	uint32_t copy; /* a bit for the function, and for each that it is inlined in */
	uint32_t slot; /* the position of the host's return address */
	uint32_t site;
	ftr_address caller;
	bool inlined, tail;
};

struct stack {
	struct call calls[DEEPEST + 2];
	size_t depth;
};

struct fact {
	uint64_t parent; /* of the call that began at this time */
	uint64_t end; /* when it returned, if it did */
};

extern struct machine {
	unsigned habits;
	uint32_t frame_sizes[FUNCTIONS + 1];
	VECTOR(struct call_site) sites;
	struct map site_numbers;
	VECTOR(struct ftr_event) events;
	VECTOR(struct fact) facts; /* by time */
	struct stack stacks[1 + FIBERS], *stack;
	size_t entries;
	VECTOR(struct event) output;
} machine;

/* A return address lies in one copy of a function, and its low bits are the host. */
enum {
	HOST_BITS = 4,
	HOST_MASK = (1 << HOST_BITS) - 1,
	RESTORER = FUNCTIONS + 1,
	FIBER_BASE,
};

enum library_function {
	PUTS = FUNCTIONS + 1,
	SETJMP,
	LONGJMP,
	SWAPCONTEXT,
};

void machine_reset(unsigned habits);
void machine_run(void);

/* Single steps, for a program that is written out. Those that emit give the event's time. */
struct call *machine_top(void);
void machine_enter(uint32_t slot, ftr_address caller, uint8_t flags, uint64_t parent);
uint64_t machine_emit(uint32_t tag, uint32_t position);
/* The entry or the exit of a library call that the top makes. */
uint64_t machine_emit_library(enum library_function function, bool is_exit);
