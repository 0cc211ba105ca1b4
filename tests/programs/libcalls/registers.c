/* Prints how many results were wrong, and whether it used AVX. The rounds fill many chunks. */
#include "registers.h"

#include <stdio.h>

#define ROUNDS 20000

AVX static int check_quads(int i)
{
	quad v = { i, i + 1, i + 2, i + 3 };
	quad sum = weigh_quads(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
	int wrong = 0;

	for (int lane = 0; lane < 4; lane++)
		wrong += sum[lane] != 36.0 * (i + lane) + 168;
	return wrong;
}

static int check_others(int i)
{
	_Complex long double turned = turn(__builtin_complex(i + 0.25L, 1 / 3.0L));
	struct pair pair = swap((struct pair){ i, 0.5 });
	struct large large = reverse((struct large){ { i, 1, 2, 3, 4 } });

	return (vector_count(0) != 0) + (vector_count(0, 1.0, 2.0, 3.0) != 3) +
	       (sum_doubles(10, 1.0 * i, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0) != i + 45) +
	       (weigh_longs(i, 1, 2, 3, 4, 5, 6, 7) != i + 168) + (divide(i, 3) != i / 3.0L) +
	       (__real__ turned != -1 / 3.0L) + (__imag__ turned != i + 0.25L) +
	       (widen(i, 7) != ((__int128)i << 64 | 7)) + (pair.a != 0.5) + (pair.b != i) +
	       (large.items[0] != 4) + (large.items[4] != i);
}

int main(void)
{
	int has_avx = __builtin_cpu_supports("avx") != 0, wrong = 0;

	for (int i = 0; i < ROUNDS; i++)
		wrong += check_others(i) + (has_avx ? check_quads(i) : 0);
	printf("%d %d\n", wrong, has_avx);
	return 0;
}
