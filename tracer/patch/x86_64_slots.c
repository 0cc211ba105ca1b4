/* A call, jump or load through a slot gets another displacement; plan_builder.c makes the edits. */
#include <sys/param.h>

#include "base/error.h"
#include "patch/x86_64.h"

/* A call or jump through a slot has six bytes, and a load from one has seven. */
#define MIN_USE_SIZE 6

static void redirect_within(struct slot_search *search, const struct function_code *function)
{
	struct code code = function_code_from(function, function->start);
	struct plan_builder *builder = search->builder;

	for (struct instruction instruction;
	     x86_64_decode_notable(&search->decoder, &code, &instruction);) {
		if (!slot_is_sought(search, instruction.memory) ||
		    map_get(&builder->redirection_numbers, instruction.address))
			continue;
		if (instruction.kind == INSTRUCTION_CALL || instruction.kind == INSTRUCTION_JUMP ||
		    (instruction.kind == INSTRUCTION_LOAD &&
		     x86_64_is_only_called(search, &instruction)))
			plan_redirect(builder, &instruction, slot_cell(search, instruction.memory));
	}
	slot_search_forget_landings(search);
}

/*
 * Decoding everything would delay each start, so only functions with a fitting displacement are
 * decoded.
 */
void x86_64_redirect_calls(struct slot_search *search, const struct load *load)
{
	uint32_t span = (uint32_t)(search->highest - search->lowest);
	uint32_t origin = (uint32_t)(load->address - search->lowest);

	for (size_t end = MIN_USE_SIZE; end <= load->size; end++) {
		uint32_t displacement;

		memcpy(&displacement, load->bytes + end - sizeof(displacement),
		       sizeof(displacement));

		uint32_t offset = origin + (uint32_t)end + displacement;

		if (likely(offset > span) || !slot_is_sought(search, search->lowest + offset))
			continue;

		struct function_code function =
			slot_search_function(search, load->address + end - 1);

		if (function.size) {
			redirect_within(search, &function);
			end = MAX(end, function.start + function.size - load->address);
		}
	}
}
