/*
 * Exits that are found by polling, for calls whose return address must stay as it is, such as an
 * unwinder's. While such a call is open, this thread's hooks take their slow paths, and the first
 * hook to find the call gone records its exit. Safe in hooks.
 */
#pragma once

#include <stdint.h>

/*
 * Starts polling a call whose entry has just been recorded with this tag and position, and which
 * returns to this address.
 */
void polled_exit_add(uint32_t tag, uintptr_t position, uintptr_t address);

/*
 * Records the exits of the calls that are gone. Call it before recording any event, with that
 * event's place on the stack.
 */
void polled_exit_check(uintptr_t stack);
