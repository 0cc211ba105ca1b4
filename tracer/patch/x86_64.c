#include "patch/x86_64.h"

static void guess_jumps(struct code code, address_list *targets)
{
	const uint8_t *bytes = code.bytes.at;

	for (size_t i = 0, size = cursor_left(&code.bytes); i + 1 < size; i++) {
		uint8_t byte = bytes[i];
		bool conditional = (byte & 0xf0) == 0x80 && i && bytes[i - 1] == 0x0f;
		bool address = (byte & 0xc7) == 0x05 && i && bytes[i - 1] == 0x8d;
		int32_t displacement;

		if ((byte & 0xf0) == 0x70 || byte == 0xeb || (byte & 0xfc) == 0xe0)
			vector_push(targets, code.address + i + 2 + (uint64_t)(int8_t)bytes[i + 1]);
		if ((byte == 0xe8 || byte == 0xe9 || conditional || address) && i + 5 <= size) {
			memcpy(&displacement, bytes + i + 1, sizeof(displacement));
			vector_push(targets, code.address + i + 5 + (uint64_t)displacement);
		}
	}
}

/* Assembly and computed gotos may add anything to a label. */
static bool may_jump_to(const struct function_code *function, uint64_t address)
{
	return true;
}

static bool is_movable(const struct instruction *instruction)
{
	/* The push that replaces a call would change what an operand based on rsp means. */
	if (instruction->kind == INSTRUCTION_CALL)
		return instruction->base != REGISTER_RSP && instruction->operand != REGISTER_RSP;
	return instruction->kind != INSTRUCTION_ODD_BRANCH;
}

static bool remove_call(struct plan_builder *builder, const struct instruction *call)
{
	/* A long nop, with as many prefixes as it needs. */
	static const uint8_t nop[FTR_EDIT_SIZE] = { 0x66, 0x66, 0x66, 0x0f, 0x1f, 0x44, 0, 0 };

	if (call->size < X86_64_PATCH_SIZE || call->size > sizeof(nop))
		return false;
	plan_add_edit(builder, call->address, call->bytes, nop + sizeof(nop) - call->size,
		      call->size, false);
	return true;
}

const struct patcher x86_64_patcher = {
	.patch_size = X86_64_PATCH_SIZE,
	.decode_notable = x86_64_decode_notable,
	.guess_jumps = guess_jumps,
	.may_jump_to = may_jump_to,
	.reads_return_address = x86_64_reads_return_address,
	.is_movable = is_movable,
	.add_trampolines = x86_64_add_trampolines,
	.remove_call = remove_call,
	.redirect_calls = x86_64_redirect_calls,
};
