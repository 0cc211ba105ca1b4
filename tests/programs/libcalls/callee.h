/* The functions of libcallee.so. None calls another library unless it says so. */
#pragma once

/* For a function that must stay a call of its own. */
#define APART __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")

typedef int int_function(int);

/* Each adds a number of its own to its argument. */
int_function once, looped, tail, other_tail, taken, pointed, picked, optional;
/* Adds 200 at version CALLEE_2, which is the default, and 100 at CALLEE_1. */
int_function versioned;

/* The address of taken, as the library sees it. */
int_function *address_of_taken(void);
int apply(int_function *callback, int value);
/* Calls once and strlen, both through the library's own relocations. */
int relay(const char *text);
