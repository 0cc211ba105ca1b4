/* A nested function gets its parent's frame in a register, which gcc saves around the hook. */
#ifndef __clang__
int main(void)
{
	int total = 0;

	__attribute__((noinline)) void add(int amount)
	{
		total += amount;
	}

	for (int i = 1; i <= 4; i++)
		add(i);
	return total != 10;
}
#endif
