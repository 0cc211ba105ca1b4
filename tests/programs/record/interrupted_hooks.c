/*
 * interrupted_hooks return|jump CALLS: single-steps through a call of victim, and at each of its
 * instructions in turn, hooks included, makes that many calls in the signal handler. The handler
 * then returns or jumps away. Prints how often victim's body ran, and how often the handler's did.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define UNTRACED __attribute__((no_instrument_function))
#define TRAP_FLAG 0x100

static sigjmp_buf escape;
static bool jumps;
static long calls;
static volatile long steps_left, bodies, interruptions;
static volatile bool stepping;

static void leaf(void)
{
}

static void interruption(void)
{
	interruptions++;
	for (long i = 0; i < calls; i++)
		leaf();
}

static void victim(void)
{
	bodies++;
}

UNTRACED static void on_start(int number, siginfo_t *details, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

UNTRACED static void on_step(int number, siginfo_t *details, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	/* A slow path is about to block signals, and a trap would then be fatal. */
	bool at_syscall = stepping && !memcmp((void *)registers[REG_RIP], "\x0f\x05", 2);

	if (!stepping || (steps_left-- && !at_syscall))
		return;
	registers[REG_EFL] &= ~TRAP_FLAG;
	interruption();
	if (jumps)
		siglongjmp(escape, 1);
}

UNTRACED static void step_through_victim(bool step)
{
	if (sigsetjmp(escape, 1))
		return;
	stepping = false;
	if (step)
		raise(SIGUSR1);
	stepping = true;
	victim();
	steps_left = 0;
}

int main(int argc, char **argv)
{
	jumps = !strcmp(argv[1], "jump");
	calls = strtol(argv[2], NULL, 10);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_sigaction = on_start, .sa_flags = SA_SIGINFO },
		  NULL);
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
	step_through_victim(false);
	for (long step = 0; step < 130; step++) {
		steps_left = step;
		step_through_victim(true);
	}
	printf("%ld %ld\n", bodies, interruptions);
	return 0;
}
