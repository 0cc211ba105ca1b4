/* The same steps in two loops, in the ratio 4 to 1, by short turns so that noise hits both alike.
 */
#include <stdlib.h>

#define STEPS(count)                                 \
	for (int step = 0; step < (count); step++) { \
		state = state * state + 12345;       \
		state ^= state >> 7;                 \
		__asm__ volatile("" : "+r"(state));  \
	}

static inline __attribute__((always_inline)) unsigned long lesser(unsigned long state)
{
	STEPS(7001) /* within */
	return state;
}

static __attribute__((noinline, used)) unsigned long planted(unsigned long state, int turns)
{
	while (turns--) {
		STEPS(4 * 7001) /* most */
		state = lesser(state); /* rest */
	}
	return state;
}

int main(int argc, char **argv)
{
	return planted((unsigned long)argc, (int)strtol(argv[1], NULL, 10)) == 42;
}
