/* 200,000 calls that do nothing, so that nearly all of the time is the tracer's. */
#include <unistd.h>

__attribute__((noinline)) static void leaf(void)
{
	__asm__ volatile("");
}

int main(void)
{
	for (int i = 0; i < 200000; i++)
		leaf();
#ifdef THEN_SLEEP
	usleep(1000);
#endif
	return 0;
}
