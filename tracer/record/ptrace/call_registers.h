/* The registers of a thread that is in a ptrace stop at a system call's entry or exit. */
#pragma once

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <sys/user.h>

#define MAX_ERRNO 4095

static inline void call_info_set_exit(struct __ptrace_syscall_info *info, int64_t result)
{
	info->op = PTRACE_SYSCALL_INFO_EXIT;
	info->exit.rval = result;
	info->exit.is_error = result < 0 && result >= -MAX_ERRNO;
}

/*
 * Each machine has these:
 *
 * call_info_read does the work of PTRACE_GET_SYSCALL_INFO, which came with Linux 5.3.
 * call_result_set changes what the call returns.
 * call_set is for an exit stop of our own table's calls. With "again", the thread goes
 * back to make that call.
 */
#if defined(__x86_64__)
#define CALL_INSTRUCTION_SIZE 2
#define SYSCALL_INSTRUCTION 0x050f

static inline bool call_info_read(pid_t tid, bool is_in_call, struct __ptrace_syscall_info *info)
{
	const unsigned long long long_mode = 0x33;
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;

	/* A 64-bit program may make a 32-bit call too, with int 0x80. */
	const long code = ptrace(PTRACE_PEEKTEXT, tid, (void *)(r.rip - sizeof(long)), NULL);
	const bool is_wide =
		r.cs == long_mode && (code == -1 || (uint64_t)code >> 48 == SYSCALL_INSTRUCTION);
	const uint64_t wide[] = { r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 };
	const uint64_t narrow[] = { r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp };

	info->arch = is_wide ? AUDIT_ARCH_X86_64 : AUDIT_ARCH_I386;
	info->instruction_pointer = r.rip;
	/* The kernel presets this result, for a call that a tracer cancels. */
	if (is_in_call || (int64_t)r.rax != -ENOSYS) {
		call_info_set_exit(info, (int64_t)r.rax);
		return true;
	}
	info->op = PTRACE_SYSCALL_INFO_ENTRY;
	info->entry.nr = r.orig_rax;
	for (size_t i = 0; i < 6; i++)
		info->entry.args[i] = is_wide ? wide[i] : (uint32_t)narrow[i];
	return true;
}

static inline void call_result_set(pid_t tid, long result)
{
	ptrace(PTRACE_POKEUSER, tid, (void *)offsetof(struct user, regs.rax), (void *)result);
}

static inline void call_set(pid_t tid, uint64_t number, const uint64_t arguments[6], bool again)
{
	struct user_regs_struct r;
	unsigned long long *const places[] = { &r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9 };

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return;
	for (size_t i = 0; i < 6; i++)
		*places[i] = arguments[i];
	if (again) {
		r.rax = number;
		r.rip -= CALL_INSTRUCTION_SIZE;
	}
	ptrace(PTRACE_SETREGS, tid, NULL, &r);
}
#elif defined(__aarch64__)
#define CALL_INSTRUCTION_SIZE 4

/* A 32-bit thread has a smaller set, of narrower registers. */
union call_registers {
	struct user_regs_struct wide;
	uint32_t narrow[18];
};

/* The size of the thread's set, or 0. */
static inline size_t call_registers_get(pid_t tid, union call_registers *registers)
{
	struct iovec set = { registers, sizeof(*registers) };

	return ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &set) ? 0 : set.iov_len;
}

static inline bool call_info_read(pid_t tid, bool is_in_call, struct __ptrace_syscall_info *info)
{
	union call_registers r;
	const size_t size = call_registers_get(tid, &r);
	const bool is_wide = size == sizeof(r.wide);

	if (!size)
		return false;
	info->arch = is_wide ? AUDIT_ARCH_AARCH64 : AUDIT_ARCH_ARM;
	info->instruction_pointer = is_wide ? r.wide.pc : r.narrow[15];
	/* During the stop, the kernel lends a register to say which of the two it is. */
	if (is_wide ? r.wide.regs[7] : r.narrow[12]) {
		call_info_set_exit(info, is_wide ? (int64_t)r.wide.regs[0] : (int32_t)r.narrow[0]);
		return true;
	}
	info->op = PTRACE_SYSCALL_INFO_ENTRY;
	info->entry.nr = is_wide ? r.wide.regs[8] : r.narrow[7];
	for (size_t i = 0; i < 6; i++)
		info->entry.args[i] = is_wide ? r.wide.regs[i] : r.narrow[i];
	return true;
}

/* x0 held the first argument too. The kernel has a copy, and puts it back for a restart. */
static inline void call_result_set(pid_t tid, long result)
{
	union call_registers r;
	const size_t size = call_registers_get(tid, &r);
	struct iovec first = { &result, size == sizeof(r.wide) ? 8 : 4 };

	if (size)
		ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &first);
}

static inline void call_set(pid_t tid, uint64_t number, const uint64_t arguments[6], bool again)
{
	union call_registers r;
	struct iovec set = { &r, sizeof(r.wide) };

	if (!call_registers_get(tid, &r))
		return;
	memcpy(r.wide.regs, arguments, 6 * sizeof(*arguments));
	r.wide.regs[8] = number;
	r.wide.pc -= again ? CALL_INSTRUCTION_SIZE : 0;
	ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &set);
}
#endif
