/*
 * Steps through a vfork child, from the system call to its caller, and counts the returns that
 * match no call of its own. Under a shadow stack, each would take an entry that its parent needs.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define BREAKPOINT 0xcc
#define RETURN 0xc3

static _Noreturn void be_parent(void)
{
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	raise(SIGSTOP);
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is the point */
	if (!vfork())
		__asm__ volatile("int3");
	_exit(0);
}

static int count_unmatched_returns(pid_t child)
{
	struct user_regs_struct registers;
	int depth = 0, least = 0;

	while (!ptrace(PTRACE_GETREGS, child, NULL, &registers)) {
		long code = ptrace(PTRACE_PEEKTEXT, child, registers.rip, NULL);

		if ((uint8_t)code == BREAKPOINT)
			return -least;
		depth += (uint8_t)code == 0xe8 || (code & 0x38ff) == 0x10ff;
		depth -= (uint8_t)code == RETURN;
		least = depth < least ? depth : least;
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		waitpid(child, NULL, __WALL);
	}
	return -1;
}

int main(void)
{
	unsigned long child = 0;
	pid_t parent = fork();

	if (!parent)
		be_parent();
	waitpid(parent, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, parent, NULL, PTRACE_O_TRACEVFORK | PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, parent, NULL, NULL);
	waitpid(parent, NULL, 0);
	ptrace(PTRACE_GETEVENTMSG, parent, NULL, &child);
	waitpid((pid_t)child, NULL, __WALL);
	printf("%d returns without a call\n", count_unmatched_returns((pid_t)child));
	return 0;
}
