/*
 * The registers of an x86-64 thread that ptrace has stopped. They are spelt out, so that this
 * builds on any CPU; refusals.h sees that it runs on no other.
 */
#pragma once

#include "record/attach/target.h"
#include "record/ptrace/syscall_kinds.h"

/* As in the kernel's struct user_regs_struct. */
struct registers {
	uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	uint64_t call_number; /* or -1 outside a system call */
	uint64_t rip, cs, flags, rsp, ss, thread_pointer, gs_base, ds, es, fs, gs;
};

#define SYSCALL_INSTRUCTION_SIZE 2
/* A function may use this much below its stack pointer. */
#define RED_ZONE 128

bool registers_get(pid_t tid, struct registers *registers);
bool registers_set(pid_t tid, const struct registers *registers);

/* Whether the thread was blocked in a system call, which the kernel is about to begin again. */
bool registers_show_blocked(const struct registers *registers);

/* The system call that the thread is in, or has just left. */
struct syscall registers_call(const struct registers *registers, struct syscall_kinds *kinds);

/* Sets the registers up for a system call that is yet to be made. */
void registers_put_call(struct registers *registers, uint64_t number, const uint64_t arguments[6]);

#define MAX_FRAMES 65536

struct thread_frame {
	uint64_t pc, sp;
	uint64_t saved_at; /* where the pc lies in memory; 0 for the innermost frame */
	bool is_caller, is_guessed; /* as in struct stack_walk */
};

struct thread_stack {
	VECTOR(struct thread_frame) frames; /* innermost first */
	bool is_whole;
};

/* AUTO_FREE works on the result. */
struct thread_stack thread_stack_walk(struct target *target, const struct registers *registers);

/* The file that the frame's instruction lies in, or NULL. */
static inline const struct target_file *frame_file(const struct target *target,
						   const struct thread_frame *frame)
{
	return target_file_at(target, frame->pc - frame->is_caller);
}
