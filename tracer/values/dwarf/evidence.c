#include "values/dwarf/evidence.h"

#include <assert.h>

#include "symbols/dies.h"
#include "values/abi/abi.h"
#include "values/abi/registers.h"

static const char optimised_rust_caveat[] =
	"the optimiser may have dropped or moved a value; build with -C opt-level=0, as cargo's dev "
	"profile does, or name a register, as in arg1%" FIRST_ARGUMENT_NAME;

static bool agrees(const struct place *found, const struct place *expected)
{
	if (found->path.steps || expected->path.steps)
		return !memcmp(&found->path, &expected->path, sizeof(found->path));
	for (size_t i = 0; i < found->piece_count; i++) {
		struct place part = place_plus(*expected, found->pieces[i].start);
		const struct piece *piece = place_piece(&part, 1);

		if (!piece || piece->source != found->pieces[i].source)
			return false;
	}
	return true;
}

static bool contradicts_abi(const struct evidence *evidence, size_t index)
{
	const struct location *location = &evidence->locations.items[index];
	const struct place *expected = &evidence->signature->parameters.items[index].value.place;

	/* An empty class is passed nowhere, whatever DWARF says. */
	return index < evidence->signature->counted && location->status == LOCATION_FOUND &&
	       place_is_known(expected) && !agrees(&location->place, expected);
}

static bool keeps_to_abi(const struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->locations.count; i++)
		if (contradicts_abi(evidence, i))
			return false;
	return true;
}

/* Unlike a register, a place among the stack arguments is never one that a value has moved to. */
static bool has_stray_stack_argument(const struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->locations.count; i++) {
		const struct place *place = &evidence->locations.items[i].place;

		if (place_is_on_stack(place) && contradicts_abi(evidence, i) &&
		    !evidence->signature->parameters.items[i].is_indirect &&
		    !place_uses_stack(&evidence->signature->parameters.items[i].value.place))
			return true;
	}
	return false;
}

uint64_t read_at_entry(const struct evidence *evidence, uint64_t registers)
{
	const struct traced_function *code = evidence->code;

	return read_from(code->decoder, code->binary, code->symbol->address, code->hook_call,
			 registers);
}

/*
 * LLVM may pass the result's address as the first argument instead, and either compiler may drop
 * it.
 */
static bool lacks_result_address(const struct evidence *evidence)
{
	return evidence->signature->result.place.path.source == FTR_SOURCE_STASH &&
	       !read_at_entry(evidence, source_register(ABI.result_address));
}

/* Returns the ABI's argument registers that DWARF confirms or the code is seen to read. */
static uint64_t confirmed_registers(const struct evidence *evidence, uint64_t *expected)
{
	uint64_t located = 0;

	*expected = 0;
	for (size_t i = 0; i < evidence->signature->counted; i++) {
		*expected |= place_registers(&evidence->signature->parameters.items[i].value.place);
		if (!contradicts_abi(evidence, i))
			located |= place_registers(&evidence->locations.items[i].place);
	}
	return located | read_at_entry(evidence, *expected & ~located);
}

/*
 * The place that DWARF alone gives. If two parameters share a register, one was assigned the other,
 * and neither is trusted.
 */
static struct place located_place(const struct evidence *evidence, size_t index, const char *caveat)
{
	const struct parameter *parameter = &evidence->signature->parameters.items[index];
	struct place place = evidence->locations.items[index].place;

	if (place_registers(&place) & evidence->contested)
		return place_unknown(caveat);
	for (size_t i = 0; i < evidence->locations.count; i++)
		if (i != index &&
		    place_registers(&place) & place_registers(&evidence->locations.items[i].place))
			return place_unknown(caveat);
	/*
	 * Microsoft's convention has the function itself put its registers above the return
	 * address.
	 */
	if (place_is_on_stack(&place) && parameter->value.place.piece_count)
		return place_unknown(caveat);
	if (!parameter->value.type->size && type_has_fields(parameter->value.type))
		return (struct place){ 0 };
	place.caveat = caveat;
	return place;
}

/*
 * Fewer parameters take fewer registers. So if all the registers are in use and no parameter is
 * missing, none has moved.
 */
static bool surely_keeps_abi(const struct evidence *evidence)
{
	uint64_t expected;

	for (size_t i = 0; i < evidence->signature->counted; i++) {
		const struct place *place = &evidence->signature->parameters.items[i].value.place;
		enum location_status status = evidence->locations.items[i].status;

		if (place_is_known(place) && status != LOCATION_FOUND &&
		    (status != LOCATION_LATER || place_uses_stack(place)))
			return false;
	}
	return !evidence->is_refuted && keeps_to_abi(evidence) && !lacks_result_address(evidence) &&
	       !(~confirmed_registers(evidence, &expected) & expected);
}

static void use_locations(struct evidence *evidence, size_t first, const char *caveat)
{
	for (size_t i = first; i < evidence->signature->parameters.count; i++)
		evidence->signature->parameters.items[i].value.place =
			located_place(evidence, i, caveat);
}

/*
 * LLVM's callers pass rubbish for parameters that they know to be unused, even to a global
 * function.
 */
static void drop_unused(struct evidence *evidence)
{
	uint64_t expected, confirmed = confirmed_registers(evidence, &expected);

	for (size_t i = 0; i < evidence->signature->counted; i++) {
		struct parameter *parameter = &evidence->signature->parameters.items[i];
		struct place *place = &parameter->value.place, whole = *place;
		enum location_status status = evidence->locations.items[i].status;

		if (!place_is_known(place) ||
		    (place_is_on_stack(place) && status != LOCATION_MISSING &&
		     status != LOCATION_CONSTANT))
			continue;
		*place = place_unknown(unused_caveat);
		if (whole.path.steps && place_registers(&whole) & confirmed)
			*place = whole;
		for (size_t j = 0; j < whole.piece_count; j++)
			if (source_register(whole.pieces[j].source) & confirmed ||
			    (whole.pieces[j].source == SOURCE_STACK && place->piece_count))
				place->pieces[place->piece_count++] = whole.pieces[j];
	}
}

/*
 * LLVM may name a register for the whole function, yet load the parameter into it only after the
 * entry. Until then the register may even hold another parameter, so a read of it proves little.
 */
static void drop_premature_locations(struct evidence *evidence)
{
	const struct traced_function *code = evidence->code;

	for (size_t i = 0; i < evidence->locations.count; i++) {
		struct location *location = &evidence->locations.items[i];
		uint64_t registers = location->is_for_entry ? 0 : place_registers(&location->place);

		if (!registers)
			continue;

		const uint64_t read = read_at_entry(evidence, registers);
		const uint64_t written =
			written_by(code->decoder, code->binary, code->symbol, code->hook_call);

		if (written & registers & (contradicts_abi(evidence, i) ? UINT64_MAX : ~read)) {
			*location = (struct location){ .status = LOCATION_MISSING };
			evidence->contested |= read;
		}
	}
}

/* The frame's size is only a guess, so it can confirm the ABI's place but cannot give another. */
static void confirm_stack_places(struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->signature->counted; i++) {
		const struct place *place = &evidence->signature->parameters.items[i].value.place;
		struct location *location = &evidence->locations.items[i];

		if (location->above_base && place_is_on_stack(place) && place->path.steps == 1 &&
		    location->above_base == deepest_frame(evidence->code->binary,
							  evidence->code->symbol, location->base) +
						    (uint64_t)place->path.offsets[0])
			*location = (struct location){ .status = LOCATION_FOUND, .place = *place };
	}
}

/*
 * LLVM's callers do not fill in a struct on the stack that is never read, though DWARF locates it.
 */
static void drop_unread_structs(struct evidence *evidence)
{
	const struct traced_function *code = evidence->code;

	vector_each(parameter, &evidence->signature->parameters) {
		struct value *value = &parameter->value;

		if (place_is_on_stack(&value->place) && value->place.path.steps == 1 &&
		    type_has_fields(value->type) &&
		    !touches_arguments(code->decoder, code->binary, code->symbol,
				       (uint64_t)value->place.path.offsets[0], value->type->size))
			value->place = place_unknown(unused_caveat);
	}
}

static void doubt_unread_fields(struct evidence *evidence)
{
	const struct traced_function *code = evidence->code;

	vector_each(parameter, &evidence->signature->parameters) {
		struct value *value = &parameter->value;
		const struct place pointer = value->type->kind == TYPE_REFERENCE ?
						     value->place :
					     value->type->passing == PASSED_BY_REFERENCE ?
						     place_of_address(value->place) :
						     place_unknown(NULL);
		const struct piece *piece = place_piece(&pointer, WORD_SIZE);

		value->is_partly_stored =
			piece && piece->source < FTR_SOURCE_VECTOR &&
			bytes_touched(code->decoder, code->binary, code->symbol, code->hook_call,
				      piece->source, &value->stored);
	}
}

static void weigh_result(struct evidence *evidence, bool may_differ)
{
	const struct traced_function *code = evidence->code;
	struct signature *signature = evidence->signature;
	struct place *place = &signature->result.place;
	/*
	 * gcc's callers keep their own values in a register that they know the function to leave
	 * alone.
	 */
	const bool is_left_alone =
		evidence->is_clone &&
		place_registers(place) & ~written_by(code->decoder, code->binary, code->symbol, 0);

	signature->doubts_result |= may_differ && place->path.source != FTR_SOURCE_STASH;
	if (is_left_alone || (may_differ && lacks_result_address(evidence)))
		*place = place_unknown(doubtful_result_caveat);
}

void weigh_evidence(struct evidence *evidence)
{
	struct signature *signature = evidence->signature;
	Dwarf_Die *die = &evidence->function.die;
	bool is_optimised_llvm =
		evidence->is_llvm && (dwarf_hasattr(die, DW_AT_call_all_calls) ||
				      dwarf_hasattr(die, DW_AT_GNU_all_call_sites));
	bool is_private =
		!die_flag(die, DW_AT_external) || !symbol_is_global(evidence->code->symbol);
	uint64_t convention = die_number(die, DW_AT_calling_convention, DW_CC_normal);
	bool may_differ = evidence->is_clone || (is_optimised_llvm && is_private) ||
			  (evidence->is_rust && !evidence->is_debug_rust);
	bool is_foreign =
		convention > DW_CC_nocall ||
		(evidence->is_debug_rust ?
			 evidence->is_refuted :
			 !may_differ && (evidence->is_llvm ? has_stray_stack_argument(evidence) :
							     !keeps_to_abi(evidence)));
	const char *caveat = is_foreign || evidence->is_debug_rust ? foreign_caveat :
			     evidence->is_rust			   ? optimised_rust_caveat :
			     evidence->is_clone			   ? dropped_caveat :
								     unused_caveat;

	assert(signature->is_known && evidence->locations.count == signature->parameters.count);
	if (evidence->is_llvm)
		drop_premature_locations(evidence);
	if (may_differ && !is_foreign)
		confirm_stack_places(evidence);
	if (is_foreign && !type_is_integral(signature->result.type))
		signature->result.place = place_unknown(caveat);
	if (is_foreign || (may_differ && !surely_keeps_abi(evidence))) {
		use_locations(evidence, 0, caveat);
		signature->uncounted = caveat;
		if (evidence->may_return_as_c)
			signature->result.place = place_unknown(caveat);
	} else {
		if (is_optimised_llvm && !may_differ)
			drop_unused(evidence);
		use_locations(evidence, signature->counted,
			      evidence->is_rust ? caveat : signature->uncounted);
	}
	if (is_optimised_llvm && ABI.copies_large_structs)
		drop_unread_structs(evidence);
	if (evidence->omits_stores)
		doubt_unread_fields(evidence);
	weigh_result(evidence, may_differ || is_foreign);
}
