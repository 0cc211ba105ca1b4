/* Seven million calls with a result, one after another. */
static __attribute__((noinline)) int look_up(int key)
{
	__asm__ volatile("" : "+r"(key));
	return key % 1000;
}

int main(void)
{
	int failures = 0;

	for (int key = 0; key < 7000000; key++)
		failures += look_up(key) < 0;
	return failures;
}
