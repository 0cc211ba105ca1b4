#include "system/seccomp_filter.h"

#include <stdbool.h>

#include "system/bytes.h"

struct machine {
	uint32_t a, x;
	uint32_t memory[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, struct sock_filter step,
		     const struct seccomp_data *call)
{
	uint32_t word = 0;

	switch (BPF_MODE(step.code)) {
	case BPF_ABS:
		if (step.k <= sizeof(*call) - sizeof(word))
			bytes_copy(&word, (const char *)call + step.k, sizeof(word));
		return word;
	case BPF_MEM:
		return machine->memory[step.k % BPF_MEMWORDS];
	case BPF_LEN:
		return sizeof(*call);
	default:
		return step.k;
	}
}

static uint32_t compute(uint32_t a, unsigned operation, uint32_t operand)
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

static uint32_t jump_distance(uint32_t a, struct sock_filter step, uint32_t operand)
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

uint32_t seccomp_filter_run(const struct sock_filter *code, size_t length,
			    const struct seccomp_data *call)
{
	struct machine machine = { 0 };

	for (size_t at = 0; at < length; at++) {
		const struct sock_filter step = code[at];
		const uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;

		switch (BPF_CLASS(step.code)) {
		case BPF_LD:
			machine.a = load(&machine, step, call);
			break;
		case BPF_LDX:
			machine.x = load(&machine, step, call);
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
			machine.a = compute(machine.a, BPF_OP(step.code), operand);
			break;
		case BPF_JMP:
			at += jump_distance(machine.a, step, operand);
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
