#include "record/attach/thread_state.h"

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

bool registers_get(pid_t tid, struct registers *registers)
{
	struct iovec set = { registers, sizeof(*registers) };

	return !ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &set) &&
	       set.iov_len == sizeof(*registers);
}

bool registers_set(pid_t tid, const struct registers *registers)
{
	struct iovec set = { (void *)registers, sizeof(*registers) };

	return !ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &set);
}

bool registers_show_blocked(const struct registers *registers)
{
	const int64_t error = -(int64_t)registers->rax;

	return (int64_t)registers->call_number >= 0 &&
	       ((error >= ERESTARTSYS && error <= ERESTARTNOHAND) ||
		error == ERESTART_RESTARTBLOCK);
}

struct syscall registers_call(const struct registers *r, struct syscall_kinds *kinds)
{
	return (struct syscall){ syscall_kind_of(kinds, AUDIT_ARCH_X86_64, r->call_number),
				 r->call_number,
				 { r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 } };
}

void registers_put_call(struct registers *r, uint64_t number, const uint64_t arguments[6])
{
	uint64_t *const places[] = { &r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9 };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		*places[i] = arguments[i];
	r->rax = number;
	r->call_number = -1ULL;
}

struct thread_stack thread_stack_walk(struct target *target, const struct registers *r)
{
	const uint64_t by_number[WALK_REGISTERS] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
						     r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
						     r->r12, r->r13, r->r14, r->r15, r->rip };
	struct stack_walk walk = target_walk(target);
	struct thread_stack stack = { 0 };
	enum walk_step step;

	memcpy(walk.registers, by_number, sizeof(by_number));
	walk.known = ALL_WALK_REGISTERS;
	do
		vector_push(&stack.frames,
			    (struct thread_frame){
				    walk.registers[WALK_PC], walk.registers[WALK_STACK_POINTER],
				    walk.pc_saved_at, walk.is_caller, walk.is_guessed });
	while ((step = stack_walk_next(&walk)) == WALK_STEPPED && stack.frames.count < MAX_FRAMES);
	stack.is_whole = step == WALK_ENDED;
	return stack;
}
