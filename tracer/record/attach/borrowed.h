/*
 * Has a stopped thread call functions and make system calls for the recorder.
 *
 * First the thread's whole state is saved on its own stack, as a signal's frame, and every call
 * ends in rt_sigreturn. The recorder normally stops the thread short of that, and restores it by
 * ptrace, which keeps the rest of a timeout. But if the recorder dies, the thread finds its own way
 * back within a second.
 */
#pragma once

#include "record/attach/halt.h"

/* What borrowing needs of the process's libc. */
struct libc_places {
	uint64_t system_call; /* syscall; ret */
	uint64_t signal_return;
	uint64_t errno_location;
};

/* False if the process has no libc that can be read, or that is as expected. */
bool libc_places_find(struct libc_places *places, const struct target *target);

struct borrowed {
	struct halt *halt;
	struct held_thread *thread; /* NULL unless it is borrowed */
	struct libc_places libc;
	uint64_t frame;
	uint64_t signal_mask;
	byte_buffer vector_state;
	uint64_t scratch; /* a page of code, data, and a stack; or 0 */
	size_t data_size, data_used;
	bool is_lost; /* it has ended, or has not come back in time */
};

/* Whether the thread is on a stack of its own, with room, and in no restartable sequence. */
bool can_borrow(const struct target *target, const struct held_thread *thread);

/* One of the stopped threads that can be borrowed, a blocked one if possible; or NULL. */
struct held_thread *borrowable_thread(struct halt *halt);

/* Reserves room for so much data. Returns false with errno set, and needs borrowed_end either way.
 */
bool borrowed_begin(struct borrowed *borrowed, struct halt *halt, struct held_thread *thread,
		    struct libc_places libc, size_t data_size);

/* Leaves the thread stopped, as it was. One that is lost comes back by itself, if ever. */
void borrowed_end(struct borrowed *borrowed);

/* Copies data to the process, and returns its address there. */
uint64_t borrowed_put(struct borrowed *borrowed, const void *bytes, size_t size);
uint64_t borrowed_put_text(struct borrowed *borrowed, const char *text);

/* Returns 0 if the thread is lost. The function's errno is not kept. */
uint64_t borrowed_call(struct borrowed *borrowed, uint64_t function, uint64_t first,
		       uint64_t second, uint64_t third);

/* Has the thread store a word, by one instruction. */
void borrowed_store(struct borrowed *borrowed, uint64_t address, uint64_t word);

/* Returns a negative error number on failure. */
int64_t borrowed_syscall(struct borrowed *borrowed, uint64_t number, const uint64_t arguments[6]);

#define BORROWED_SYSCALL(borrowed, number, ...) \
	borrowed_syscall(borrowed, number, (const uint64_t[6]){ __VA_ARGS__ })
