/*
 * The stash holds words that a call's entry leaves for its return, keyed by the call's place on the
 * stack. Any thread or signal handler may use it. A word may be evicted by another, but is never
 * mistaken for another.
 */
#pragma once

#include <stdint.h>

void stash_put(uint64_t key, uint64_t word);

/* Returns 0 if the word is not there. */
uint64_t stash_find(uint64_t key);
