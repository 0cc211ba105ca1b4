/* Runs a command as on a kernel without PTRACE_GET_SYSCALL_INFO and process_vm_readv. */
#include <errno.h>
#include <seccomp.h>
#include <sys/ptrace.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	seccomp_rule_add(filter, SCMP_ACT_ERRNO(EIO), SCMP_SYS(ptrace), 1,
			 SCMP_A0(SCMP_CMP_EQ, PTRACE_GET_SYSCALL_INFO));
	seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(process_vm_readv), 0);
	return seccomp_load(filter) || execvp(argv[1], argv + 1);
}
