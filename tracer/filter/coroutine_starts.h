/* When a thread's suspended coroutines began, so that a trigger can go by their whole calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero is empty. */
struct coroutine_starts {
	void *suspended; /* a tree of search.h */
};

void coroutine_starts_deinit(struct coroutine_starts *starts);

/*
 * For the end of one part of the call with this number, or with 0 of a call that is no coroutine's.
 * Returns the start of its first part.
 */
uint64_t coroutine_starts_pass(struct coroutine_starts *starts, uint64_t call, uint64_t part_start,
			       bool goes_on);
