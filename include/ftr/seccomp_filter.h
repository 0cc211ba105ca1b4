/* Runs a seccomp filter as the kernel would. Safe in hooks, and on any instructions. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool ftr_seccomp_allows(uint32_t action)
{
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

struct ftr_bpf_machine {
	uint32_t a, x;
	uint32_t memory[BPF_MEMWORDS];
};

static inline uint32_t ftr_bpf_load(const struct ftr_bpf_machine *machine, struct sock_filter step,
				    const struct seccomp_data *call)
{
	uint32_t word = 0;

	switch (BPF_MODE(step.code)) {
	case BPF_ABS:
		if (step.k <= sizeof(*call) - sizeof(word))
			__builtin_memcpy(&word, (const char *)call + step.k, sizeof(word));
		return word;
	case BPF_MEM:
		return machine->memory[step.k % BPF_MEMWORDS];
	case BPF_LEN:
		return sizeof(*call);
	default:
		return step.k;
	}
}

static inline uint32_t ftr_bpf_compute(uint32_t a, unsigned operation, uint32_t operand)
{
	switch (operation) {
	case BPF_ADD:
		return a + operand;
	case BPF_SUB:
		return a - operand;
	case BPF_MUL:
		return a * operand;
	case BPF_DIV:
		return a / operand;
	case BPF_AND:
		return a & operand;
	case BPF_OR:
		return a | operand;
	case BPF_XOR:
		return a ^ operand;
	case BPF_LSH:
		return a << operand % 32;
	case BPF_RSH:
		return a >> operand % 32;
	default:
		return -a;
	}
}

static inline uint32_t ftr_bpf_jump_distance(uint32_t a, struct sock_filter step, uint32_t operand)
{
	switch (BPF_OP(step.code)) {
	case BPF_JA:
		return step.k;
	case BPF_JEQ:
		return a == operand ? step.jt : step.jf;
	case BPF_JGT:
		return a > operand ? step.jt : step.jf;
	case BPF_JGE:
		return a >= operand ? step.jt : step.jf;
	default:
		return a & operand ? step.jt : step.jf;
	}
}

/* Returns the filter's action. One that the kernel would refuse gives SECCOMP_RET_KILL_THREAD. */
static inline uint32_t ftr_seccomp_filter_run(const struct sock_filter *code, size_t length,
					      const struct seccomp_data *call)
{
	struct ftr_bpf_machine machine = { 0 };

	for (size_t at = 0; at < length; at++) {
		const struct sock_filter step = code[at];
		const uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;

		switch (BPF_CLASS(step.code)) {
		case BPF_LD:
			machine.a = ftr_bpf_load(&machine, step, call);
			break;
		case BPF_LDX:
			machine.x = ftr_bpf_load(&machine, step, call);
			break;
		case BPF_ST:
			machine.memory[step.k % BPF_MEMWORDS] = machine.a;
			break;
		case BPF_STX:
			machine.memory[step.k % BPF_MEMWORDS] = machine.x;
			break;
		case BPF_ALU:
			if (BPF_OP(step.code) == BPF_DIV && !operand)
				return SECCOMP_RET_KILL_THREAD;
			machine.a = ftr_bpf_compute(machine.a, BPF_OP(step.code), operand);
			break;
		case BPF_JMP:
			at += ftr_bpf_jump_distance(machine.a, step, operand);
			break;
		case BPF_RET:
			return (BPF_RVAL(step.code) == BPF_A ? machine.a : step.k) &
			       SECCOMP_RET_ACTION_FULL;
		default:
			if (BPF_MISCOP(step.code) == BPF_TAX)
				machine.x = machine.a;
			else
				machine.a = machine.x;
		}
	}
	return SECCOMP_RET_KILL_THREAD;
}
