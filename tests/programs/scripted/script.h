/*
 * Functions that call each other as a script says. A letter calls the function that starts with
 * it, which runs the script up to the matching dot; '~' sleeps.
 */
#pragma once

#include <time.h>
#include <unistd.h>

typedef const char *step(const char *script);

step alpha, beta, gamma_ray, delta, epsilon, zeta, warm_up;

/*
 * Calls through these pointers are no library calls, so the trace holds only what the script says.
 */
extern step *const steps[26];
extern int (*volatile read_clock)(clockid_t, struct timespec *);

extern unsigned sleep_us;

/* Nanoseconds outside sleeps, from the end of the first. */
extern long awake, woke_at;

#define NOW()                                          \
	({                                             \
		struct timespec now;                   \
		read_clock(CLOCK_MONOTONIC, &now);     \
		now.tv_sec * 1000000000 + now.tv_nsec; \
	})

#define RUN(script)                                                   \
	for (char letter; (letter = *(script)++) && letter != '.';) { \
		if (letter == '~') {                                  \
			awake += woke_at ? NOW() - woke_at : 0;       \
			usleep(sleep_us);                             \
			woke_at = NOW();                              \
		} else {                                              \
			(script) = steps[letter - 'a'](script);       \
		}                                                     \
	}

#define STEP(name, padding)                                   \
	const char *name(const char *script)                  \
	{                                                     \
		__asm__ volatile(".skip " #padding ", 0x90"); \
		RUN(script)                                   \
		return script;                                \
	}
