/* Makes its first traced calls on a signal stack with 1 KB to spare, above a guard page. */
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

#define UNTRACED __attribute__((no_instrument_function))
#define PAGE 4096
#define ROOMY 65536
#define SPARE 1024

static char *deepest;

static void leaf(void)
{
}

static void on_signal(int number)
{
	for (int i = 0; i < 10000; i++)
		leaf();
}

UNTRACED static void measure(int number)
{
	deepest = __builtin_frame_address(0);
}

UNTRACED static void run_on(char *stack, size_t size, void (*handler)(int))
{
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = size }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

UNTRACED int main(void)
{
	char *stack =
		mmap(NULL, 2 * ROOMY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(stack, PAGE, PROT_NONE);
	stack += PAGE;
	run_on(stack, ROOMY, measure);
	run_on(stack, (size_t)(stack + ROOMY - deepest) + SPARE, on_signal);
	return 0;
}
