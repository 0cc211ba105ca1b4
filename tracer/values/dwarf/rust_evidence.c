#include "values/dwarf/rust_evidence.h"

#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "symbols/dies.h"
#include "values/abi/abi.h"

/* A closure's captures are passed as any struct is. */
#define MAX_CAPTURE_REGISTERS 2
#define MAX_DEPTH 8

static uint64_t integer_register(unsigned index)
{
	return index < ABI.integer_count ? source_register(ABI.integers[index]) : 0;
}

/* Whether C's convention, and every version of Rust's, pass the type in the same way. */
static bool is_passed_alike(const struct type *type)
{
	return type->kind == TYPE_VOID || type_is_scalar(type) || type->size <= 1 ||
	       (type->size == WORD_SIZE && type_has_printer(type, PRINT_CHOICE) &&
		type->printer->first.type && type->printer->first.type->size == WORD_SIZE);
}

/*
 * DWARF lacks the last argument of a coroutine, its context, and the one that #[track_caller] adds.
 * No closure has that attribute.
 */
static bool may_take_one_more(struct evidence *evidence)
{
	const struct signature *signature = evidence->signature;

	if (text_starts_with(die_name(&evidence->function.die), "{async"))
		return signature->parameters.count == 1 &&
		       signature->parameters.items->value.type->printer;

	vector_each(parameter, &signature->parameters)
		if (!is_passed_alike(parameter->value.type) &&
		    !type_is_string(parameter->value.type))
			return false;
	return *die_name(&evidence->function.die) != '{' &&
	       (is_passed_alike(signature->result.type) ||
		signature->result.type->size > 4 * WORD_SIZE);
}

/* Unoptimised code stores every argument that is not an address, used or not. */
static bool matches_code(struct evidence *evidence)
{
	const struct signature *signature = evidence->signature;
	const unsigned next = signature->end.integer_registers;
	uint64_t stored = 0;

	if (!signature->uncounted &&
	    read_at_entry(evidence, integer_register(next + may_take_one_more(evidence))))
		return false;
	for (size_t i = 0; i < signature->counted && evidence->is_debug_rust; i++)
		if (!signature->parameters.items[i].is_indirect)
			stored |= place_registers(&signature->parameters.items[i].value.place);
	return read_at_entry(evidence, stored) == stored;
}

/* C has no tuples, slices or enums with data. */
static bool could_be_from_c(const struct type *type, unsigned depth)
{
	const struct printer *printer = type->printer;

	/* An Option of a pointer is how Rust spells a C pointer that may be null. */
	if (printer && printer->kind == PRINT_CHOICE)
		return depth && printer->first.type && printer->first.type->size == type->size;
	if (type->is_tuple || (printer && printer->kind != PRINT_TUPLE))
		return false;
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++)
		if (!could_be_from_c(type->fields[i].type, depth + 1))
			return false;
	return true;
}

static bool fits(struct evidence *evidence, bool as_c)
{
	signature_lay_out(evidence->signature, as_c ? STANDARD_DIALECT : evidence->dialect);
	return matches_code(evidence);
}

/*
 * If both conventions fit the arguments but differ over the result, Rust's is taken, and the caller
 * must then be seen to read those registers. repr(C) also moves a lone float to a general register.
 */
static void compare_results(struct evidence *evidence, bool as_c)
{
	struct signature *signature = evidence->signature;
	const struct value first = signature->result;

	if (!type_has_fields(first.type) || signature->result_is_indirect ||
	    !(as_c || could_be_from_c(first.type, 0)))
		return;

	const bool both_fit = fits(evidence, !as_c) && !signature->result_is_indirect &&
			      place_is_known(&signature->result.place);
	const struct value second = signature->result;
	const bool differ =
		both_fit && place_registers(&first.place) != place_registers(&second.place);

	fits(evidence, as_c);
	if (differ && as_c)
		signature->result = second;
	signature->doubts_result = differ || (!as_c && first.place.piece_count == 1 &&
					      first.place.pieces->source == FTR_SOURCE_VECTOR);
}

/* A closure's first parameter is its captures. DWARF may list those as variables instead. */
static bool lacks_captures(struct evidence *evidence)
{
	Dwarf_Die type;

	if (!text_starts_with(die_name(&evidence->function.die), "{closure") ||
	    !evidence->declarations.count)
		return false;
	return *die_name(evidence->declarations.items) ||
	       !die_follow(evidence->declarations.items, DW_AT_type, &type) ||
	       !strstr(die_name(&type), "{closure_env");
}

/* The last register that is read tells how many the captures take, if there is one to spare. */
static bool fits_after_captures(struct evidence *evidence)
{
	struct signature *signature = evidence->signature;

	for (; signature->unlisted_registers <= MAX_CAPTURE_REGISTERS;
	     signature->unlisted_registers++) {
		if (!fits(evidence, false))
			continue;

		const struct argument_counts *end = &signature->end;

		vector_each(parameter, &signature->parameters)
			if (parameter->is_indirect && parameter->after.integers == end->integers &&
			    !read_at_entry(evidence, place_registers(&parameter->value.place)))
				return false;
		return evidence->is_debug_rust && !signature->uncounted &&
		       end->integer_registers < ABI.integer_count &&
		       (!end->floats ||
			(end->floats < VECTOR_REGISTERS &&
			 !read_at_entry(evidence, source_register((uint8_t)(FTR_SOURCE_VECTOR +
									    end->floats)))));
	}
	return false;
}

/* A function that is passed to a generic one takes no register, but DWARF calls it a pointer. */
static bool fits_without_functions(struct evidence *evidence)
{
	static const struct type nothing = { .kind = TYPE_STRUCT };
	struct signature *signature = evidence->signature;
	AUTO_FREE VECTOR(const struct type *) declared = { 0 };

	vector_each(parameter, &signature->parameters) {
		vector_push(&declared, parameter->value.type);
		if (parameter->value.type->kind == TYPE_CODE_POINTER)
			parameter->value.type = &nothing;
	}
	if (fits(evidence, false) &&
	    !read_at_entry(evidence, integer_register(signature->end.integer_registers)))
		return true;
	for (size_t i = 0; i < declared.count; i++)
		signature->parameters.items[i].value.type = declared.items[i];
	return false;
}

void lay_out_rust(struct evidence *evidence)
{
	const struct signature *signature = evidence->signature;
	/* A function that other languages can call has an unmangled name, as a rule. */
	const bool as_c = !is_rust_symbol(evidence->code->name);

	if (lacks_captures(evidence))
		evidence->is_refuted = !fits_after_captures(evidence);
	else if (fits(evidence, as_c))
		compare_results(evidence, as_c);
	else if (evidence->is_debug_rust && fits(evidence, !as_c))
		compare_results(evidence, !as_c);
	else
		evidence->is_refuted =
			!evidence->is_debug_rust || !fits_without_functions(evidence);
	evidence->may_return_as_c = signature->result_is_indirect &&
				    could_be_from_c(signature->result.type, 0) &&
				    signature->result.type->size <= 2 * WORD_SIZE;
}
