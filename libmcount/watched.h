/*
 * Calls whose return address must stay as it is, such as dlopen's. While one is open, this thread's
 * hooks take their slow paths, and the first that finds it gone records its end. Safe in hooks.
 */
#pragma once

#include <stdint.h>

/* The call's entry has just been recorded with this tag. */
void watched_add(uint32_t tag, const uintptr_t *return_slot);

/* Comes before recording any event, which happens at this place on the stack. */
void watched_settle(uintptr_t stack);
