/*
 * A call through a slot is "adrp; ldr; blr", with anything between. The register keeps the
 * function's real address. Each blr or br that this value may reach goes to a guard instead, which
 * sends the call to the slot's cell if the register does hold that address. So a wrong guess costs
 * only time.
 */
#include <sys/param.h>

#include "base/error.h"
#include "patch/aarch64.h"
#include "patch/uses.h"

#define PAGE_SIZE 4096
#define IS_ADR_OR_ADRP(word) (((word)&0x1f000000) == 0x10000000)
#define EOR(to, other) (0xca000000U | (other) << 16 | (to) << 5 | (to))
#define CBNZ(tested, offset) (0xb5000000U | (offset) / A64_SIZE << 5 | (tested))

/* A register that holds a page of the GOT, or the contents of a slot. */
struct held_value {
	uint64_t address; /* from this instruction on */
	uint64_t page, slot; /* one of them is 0 */
	uint8_t holder;
	bool is_guessed;
};

struct guarded_call {
	struct instruction instruction;
	uint32_t guard; /* one more than the guard's offset */
};

struct redirector {
	struct slot_search *search;
	struct map guards; /* one more than each guard's offset, by guard_key */
	struct map call_numbers; /* by address */
	VECTOR(struct guarded_call) calls;

	/* These are for the current function. */
	struct function_code function;
	VECTOR(struct held_value) held_values;
};

/*
 * If the register holds another value, the guard goes on to the next guard, or else to that value.
 */
static uint32_t put_guard(struct plan_builder *builder, unsigned holder, uint64_t slot,
			  uint32_t cell, uint32_t next)
{
	unsigned scratch = holder == REGISTER_IP0 ? REGISTER_IP1 : REGISTER_IP0;
	byte_buffer *area = &builder->area;
	size_t entry = area->count;

	put_long(area, A64_LDR_LITERAL(scratch, 8 * A64_SIZE));
	put_long(area, A64_LDR(scratch, scratch));
	put_long(area, EOR(scratch, holder));
	put_long(area, CBNZ(scratch, 4 * A64_SIZE));
	aarch64_put_cell_load(builder, scratch, cell);
	put_long(area, A64_BR(scratch));
	put_long(area, next ? a64_branch(A64_B, area->count, next - 1) : A64_BR(holder));
	plan_add_address(builder, slot);
	builder->flags |= FTR_PLAN_TRAMPOLINE_AREA_HAS_CODE;
	return (uint32_t)entry + 1;
}

static uint64_t guard_key(unsigned holder, uint32_t cell, uint32_t next)
{
	return (uint64_t)next << 32 | (uint64_t)cell / sizeof(uint64_t) << 5 | holder;
}

static void guard_call(struct redirector *redirector, const struct instruction *instruction,
		       uint64_t slot)
{
	if (!map_get(&redirector->call_numbers, instruction->address)) {
		vector_push(&redirector->calls, (struct guarded_call){ *instruction, 0 });
		map_put(&redirector->call_numbers, instruction->address,
			(uint32_t)redirector->calls.count);
	}

	struct guarded_call *call =
		&redirector->calls
			 .items[map_get(&redirector->call_numbers, instruction->address) - 1];
	uint32_t cell = slot_cell(redirector->search, slot);
	uint64_t key = guard_key(instruction->operand, cell, call->guard);

	if (!map_get(&redirector->guards, key))
		map_put(&redirector->guards, key,
			put_guard(redirector->search->builder, instruction->operand, slot, cell,
				  call->guard));
	call->guard = map_get(&redirector->guards, key);
}

/*
 * A callee-saved register is looked for in the whole function, since jump tables and throws hide
 * paths.
 */
static void hold(struct redirector *redirector, struct held_value held)
{
	if (A64_CALLEE_SAVED >> held.holder & 1) {
		held.address = redirector->function.start;
		held.is_guessed = true;
	}
	vector_each(known, &redirector->held_values)
		if (known->address == held.address && known->holder == held.holder &&
		    known->page == held.page && known->slot == held.slot)
			return;
	vector_push(&redirector->held_values, held);
}

static instruction_list uses_of(const struct function_code *function, const struct held_value *held)
{
	if (!(A64_CALLEE_SAVED >> held->holder & 1))
		return uses_from(function, held->address, held->holder);

	struct code code = function_code_from(function, function->start);
	instruction_list uses = { 0 };

	for (struct instruction instruction; decode_next(function->decoder, &code, &instruction);)
		if (instruction.uses >> held->holder & 1)
			vector_push(&uses, instruction);
	return uses;
}

/* A guard changes x16 or x17, so a jump must surely be a tail call. A bl would change x30. */
static bool is_call_through(const struct function_code *function, const struct instruction *use,
			    const struct held_value *held)
{
	if (!held->slot || use->operand != held->holder || held->holder == REGISTER_LR)
		return false;
	if (use->kind != INSTRUCTION_JUMP)
		return use->kind == INSTRUCTION_CALL;
	if (!held->is_guessed)
		return true;

	struct frame_rule rule = frame_rule_at(function->binary, use->address);

	return frame_rule_is_entry(function->binary, &rule);
}

static void follow(struct redirector *redirector, struct held_value held)
{
	AUTO_FREE instruction_list uses = uses_of(&redirector->function, &held);

	vector_each(use, &uses) {
		struct held_value next = { instruction_end(use), held.page, held.slot, use->operand,
					   held.is_guessed };

		if (use->kind == INSTRUCTION_LOAD && held.page && !use->indexed) {
			next.page = 0;
			next.slot = held.page + (uint64_t)use->displacement;
		}
		if (is_call_through(&redirector->function, use, &held))
			guard_call(redirector, use, held.slot);
		else if (use->operand != REGISTER_NONE &&
			 (use->kind == INSTRUCTION_COPY ||
			  (held.page && slot_is_sought(redirector->search, next.slot))))
			hold(redirector, next);
	}
}

/* The page that an instruction gives, if a slot is there. Linkers turn some adrp into adr. */
static uint64_t page_of_slots(const struct slot_search *search,
			      const struct instruction *instruction)
{
	uint64_t page = instruction->kind == INSTRUCTION_PAGE	 ? instruction->constant :
			instruction->kind == INSTRUCTION_ADDRESS ? instruction->memory :
								   0;

	return !(page % PAGE_SIZE) && page + PAGE_SIZE > search->lowest && page <= search->highest ?
		       page :
		       0;
}

static void redirect_within(struct redirector *redirector)
{
	const struct function_code *function = &redirector->function;
	struct code code = function_code_from(function, function->start);

	redirector->held_values.count = 0;
	for (struct instruction instruction; decode_next(function->decoder, &code, &instruction);) {
		uint64_t page = page_of_slots(redirector->search, &instruction);

		if (page && instruction.operand != REGISTER_NONE)
			hold(redirector, (struct held_value){ code.address, page, 0,
							      instruction.operand, false });
	}
	for (size_t i = 0; i < redirector->held_values.count; i++)
		follow(redirector, redirector->held_values.items[i]);
}

/*
 * Decoding everything would delay each start, so only functions that name such a page are decoded.
 */
static bool may_call_slots(const struct slot_search *search, const struct load *load, size_t at)
{
	if (likely(!IS_ADR_OR_ADRP(a64_word(load->bytes + at))))
		return false;

	struct code code = code_at(search->binary, load->address + at, A64_SIZE);
	struct instruction instruction;

	return aarch64_decode(NULL, &code, &instruction) && page_of_slots(search, &instruction);
}

void aarch64_redirect_calls(struct slot_search *search, const struct load *load)
{
	struct redirector redirector = { .search = search };

	for (size_t at = 0; at + A64_SIZE <= load->size; at += A64_SIZE) {
		if (!may_call_slots(search, load, at))
			continue;
		redirector.function = slot_search_function(search, load->address + at);
		if (!redirector.function.size)
			continue;
		redirect_within(&redirector);
		at = MAX(at, (redirector.function.start + redirector.function.size - 1 -
			      load->address) &
				     -(size_t)A64_SIZE);
	}
	vector_each(call, &redirector.calls)
		aarch64_branch_to_area(search->builder, &call->instruction,
				       call->instruction.kind == INSTRUCTION_CALL ? A64_BL : A64_B,
				       call->guard - 1);
	map_deinit(&redirector.guards);
	map_deinit(&redirector.call_numbers);
	vector_deinit(&redirector.calls);
	vector_deinit(&redirector.held_values);
}
