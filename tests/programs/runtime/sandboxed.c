/*
 * sandboxed HOW [PROGRAM]: makes 100 calls, enters a sandbox, makes 100,000 more, and then ends or
 * runs the program. It says "alive" at the end.
 */
#include <errno.h>
#include <pthread.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void before(void)
{
}

static void after(void)
{
}

static void *keep_busy(void *unused)
{
	for (;;)
		before();
}

static void allow_only_the_end(uint32_t action, int for_all_threads)
{
	scmp_filter_ctx filter = seccomp_init(action);

	seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, (uint32_t)for_all_threads);
	seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_write, 0);
	seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_exit, 0);
	seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_exit_group, 0);
	seccomp_load(filter);
}

/* Tracing can do without all of these. */
static void forbid_some(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SYS_madvise, 0);
	seccomp_rule_add(filter, SCMP_ACT_TRAP, SYS_process_vm_readv, 0);
	seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SYS_shmat, 0);
	seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SYS_mprotect, 1,
			 SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC));
	seccomp_load(filter);
}

static void forbid_one(int number, int without_privilege)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, !without_privilege);
	seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, number, 0);
	seccomp_load(filter);
}

static void enter(const char *how)
{
	pthread_t thread;

	if (!strcmp(how, "strict"))
		prctl(PR_SET_SECCOMP, 1);
	else if (!strcmp(how, "clock"))
		prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	else if (!strcmp(how, "kill"))
		allow_only_the_end(SCMP_ACT_KILL_PROCESS, 0);
	else if (!strcmp(how, "errno"))
		allow_only_the_end(SCMP_ACT_ERRNO(EPERM), 0);
	else if (!strcmp(how, "threads") && !pthread_create(&thread, NULL, keep_busy, NULL) &&
		 !usleep(9999))
		allow_only_the_end(SCMP_ACT_KILL_PROCESS, 1);
	else if (!strcmp(how, "some"))
		forbid_some();
	else if (!strcmp(how, "other"))
		forbid_one(SYS_reboot, 0);
	else if (!strcmp(how, "refused") && (geteuid() || !seteuid(65534)))
		forbid_one(SYS_futex, 1);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 100; i++)
		before();
	enter(argv[1]);
	for (int i = 0; i < 100000; i++)
		after();
	if (write(STDOUT_FILENO, "alive\n", 6) == 6 && argc > 2)
		execv(argv[2], argv + 2);
	syscall(strcmp(argv[1], "strict") != 0 ? SYS_exit_group : SYS_exit, 0);
}
