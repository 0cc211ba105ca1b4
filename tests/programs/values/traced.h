/* A comment that begins with "shows:" gives what replay must show for a call, in order. */
#pragma once

/* They are global so that they keep the ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifdef __clang__
#define TRACED __attribute__((noinline))
#else
#define TRACED __attribute__((noipa))
#endif

static volatile char sink;

/* Makes a value used, and a function long enough to patch. */
#define USE(value)                                  \
	do {                                        \
		__typeof__(value) copy = value;     \
		__asm__ volatile("" : : "m"(copy)); \
		sink = 0;                           \
	} while (0)

/* Keeps the optimiser from knowing a number. */
#define HIDE(value)                                        \
	({                                                 \
		volatile __typeof__(value) hidden = value; \
		hidden;                                    \
	})
