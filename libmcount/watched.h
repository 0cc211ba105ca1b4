/*
 * Calls whose return address must stay as it is, such as an unwinder's. While one is open, this
 * thread's hooks take their slow paths, and the first that finds it gone records its end. Safe in
 * hooks.
 */
#pragma once

#include <stdint.h>

/* The call's entry has just been recorded with this tag and position. It returns to the address. */
void watched_add(uint32_t tag, uintptr_t position, uintptr_t address);

/* Comes before recording any event, which happens at this place on the stack. */
void watched_settle(uintptr_t stack);
