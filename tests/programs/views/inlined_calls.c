/* One function that is inlined ten times, and called three times through a pointer. */
static volatile int sum;

__attribute__((noinline)) static void apart(void)
{
	sum++;
}

__attribute__((always_inline)) static inline void twice(int first)
{
	if (first)
		apart();
	sum *= 2;
}

static void (*volatile pointer)(int) = twice;

int main(void)
{
	for (int i = 0; i < 10; i++)
		twice(1);
	for (int i = 0; i < 3; i++)
		pointer(0);
	return 0;
}
