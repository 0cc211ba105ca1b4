/*
 * interrupted return|jump: calls in a loop under a fast timer, whose handler returns or jumps out.
 * It ends after so many signals, and prints how many there were.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define SIGNALS 1000
#define INTERVAL_US 100

static sigjmp_buf loop;
static volatile sig_atomic_t signals, jumps;

__attribute__((noinline)) static void inner(void)
{
	__asm__ volatile("nop; nop; nop; nop; nop; nop; nop; nop");
}

__attribute__((noinline)) static void outer(void)
{
	inner();
	inner();
}

static void on_alarm(int number)
{
	signals++;
	inner();
	if (jumps)
		siglongjmp(loop, 1);
}

int main(int argc, char **argv)
{
	const struct itimerval often = { { 0, INTERVAL_US }, { 0, INTERVAL_US } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	jumps = argc > 1 && argv[1][0] == 'j';
	if (!sigsetjmp(loop, 1))
		setitimer(ITIMER_REAL, &often, NULL);
	while (signals < SIGNALS)
		outer();
	jumps = 0;
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("%d\n", signals);
	return 0;
}
