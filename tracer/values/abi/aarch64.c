/* How Arm64 passes values: AAPCS64, "Parameter passing" and "Result return", as on Linux. */
#include <sys/param.h>

#include "symbols/aarch64.h"
#include "values/abi/abi.h"

#define PAIR_SIZE (2 * WORD_SIZE)
#define MAX_MEMBERS 4
#define MAX_DEPTH 32

/*
 * What a type is made of. If that is up to four floats or vectors of one size (a homogeneous
 * aggregate), each gets a register.
 */
struct composition {
	const struct type *member;
	bool is_mixed;
	bool is_unknown; /* DWARF does not say, or compilers differ over the type */
	bool has_empty_array, has_atomic;
};

static bool is_member(const struct type *type)
{
	return type->kind == TYPE_FLOAT || type->kind == TYPE_ODD_FLOAT ||
	       (type->kind == TYPE_VECTOR && (type->size == WORD_SIZE || type->size == PAIR_SIZE));
}

/* Returns the number of members, or one more than the limit if there are more. */
static uint64_t count_members(struct composition *composition, const struct type *type,
			      unsigned depth)
{
	uint64_t count = 0;

	composition->has_atomic |= type->is_atomic;
	if (type->kind == TYPE_UNKNOWN || depth > MAX_DEPTH) {
		composition->is_unknown = true;
	} else if (is_member(type)) {
		const struct type *first = composition->member = composition->member ?: type;

		composition->is_mixed |=
			first->size != type->size ||
			(first->kind == TYPE_VECTOR) != (type->kind == TYPE_VECTOR);
		return 1;
	} else if (type->element && type->kind != TYPE_VECTOR) {
		composition->has_empty_array |= !type->size;
		count = count_members(composition, type->element, depth + 1) *
			(type->size / (type->element->size ?: 1));
	} else if (!type_has_fields(type)) {
		composition->is_mixed = true;
	}
	for (size_t i = 0;
	     i < type->field_count && !composition->is_mixed && !composition->is_unknown; i++) {
		uint64_t inner = count_members(composition, type->fields[i].type, depth + 1);

		count = type->kind == TYPE_UNION ? MAX(count, inner) : count + inner;
	}
	/* A type with padding at any level is not homogeneous. */
	composition->is_mixed |= count && count * composition->member->size != type->size;
	return MIN(count, MAX_MEMBERS + 1);
}

/* The result's member is NULL unless the type is passed in vector registers. */
static struct composition composition_of(const struct type *type, struct dialect dialect)
{
	struct composition composition = { 0 };
	uint64_t count = count_members(&composition, type, 0);

	composition.is_unknown |= type_is_unclassified(type) ||
				  (type->kind == TYPE_VECTOR && type->size < WORD_SIZE) ||
				  (composition.has_empty_array && count && !composition.is_mixed);
	/* clang takes no atomic type for a member. */
	composition.is_mixed |= dialect.llvm && composition.has_atomic && !is_member(type);
	if (composition.is_mixed || !count || count > MAX_MEMBERS)
		composition.member = NULL;
	return composition;
}

/*
 * A struct's own alignment attribute does not count, and nothing is aligned to more than two words.
 */
static uint32_t alignment_of(const struct type *type)
{
	return MIN(type->field_alignment ?: type->alignment, PAIR_SIZE);
}

static void take_vectors(struct value *value, const struct type *member,
			 struct argument_counts *counts)
{
	const unsigned needed = value->type->size / member->size;

	value->member = member;
	counts->floats += needed;
	if (counts->vector_registers + needed > VECTOR_REGISTERS) {
		counts->vector_registers = VECTOR_REGISTERS;
		value->place =
			next_stack_place(counts, value->type->size, alignment_of(value->type));
		return;
	}
	for (unsigned i = 0; i < needed; i++)
		place_add_piece(&value->place, i * member->size, member->size,
				(uint8_t)(FTR_SOURCE_VECTOR + counts->vector_registers++));
}

/* A value that does not fit in the registers goes to the stack, and so do all later integers. */
static void take_integers(struct value *value, struct argument_counts *counts)
{
	const struct type *type = value->type;
	const unsigned needed = howmany(type->size, WORD_SIZE);

	counts->integers += needed;
	if (needed == 2 && alignment_of(type) == PAIR_SIZE)
		counts->integer_registers = roundup(counts->integer_registers, 2);
	if (counts->integer_registers + needed > abi_aarch64.integer_count) {
		counts->integer_registers = abi_aarch64.integer_count;
		value->place = next_stack_place(counts, type->size, alignment_of(type));
		return;
	}
	for (unsigned i = 0; i < needed; i++)
		place_add_piece(&value->place, i * WORD_SIZE, WORD_SIZE,
				(uint8_t)counts->integer_registers++);
	/* An empty class takes a register, though nothing is put in it. */
	if (type_has_fields(type) && !type->field_count)
		value->place = (struct place){ 0 };
}

static bool place_parameter(struct parameter *parameter, struct argument_counts *counts,
			    struct dialect dialect)
{
	const struct type *type = parameter->value.type;
	const struct composition composition = composition_of(type, dialect);

	if (composition.is_unknown)
		return false;
	if (composition.member)
		take_vectors(&parameter->value, composition.member, counts);
	else if (type->size > PAIR_SIZE)
		place_by_address(parameter, counts);
	else
		take_integers(&parameter->value, counts);
	return true;
}

/*
 * The address of a large result has a register of its own, so no parameter's place depends on the
 * result.
 */
static bool place_result(struct signature *signature, struct dialect dialect)
{
	struct parameter first = { .value = signature->result };
	const bool by_reference = first.value.type->passing == PASSED_BY_REFERENCE;

	if (!by_reference && !place_parameter(&first, &(struct argument_counts){ 0 }, dialect))
		first.value.place = place_unknown(unclassified_caveat);
	signature->result = first.value;
	signature->result_is_indirect = by_reference || first.is_indirect;
	/* The function need not preserve x8, nor return it. */
	if (signature->result_is_indirect)
		signature->result.place = place_behind(place_in_register(FTR_SOURCE_STASH));
	return true;
}

const struct abi abi_aarch64 = {
	.integers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.integer_count = 8,
	.result_address = 8,
	.long_double_result = FTR_SOURCE_VECTOR,
	.second_result = 1,
	.bit_precise_alignment = 2 * WORD_SIZE,
	.long_double_bits = 128,
	.place_result = place_result,
	.place_parameter = place_parameter,
	.names = { "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8" },
	.vector_name = "v",
	.bad_place = "the places are x0 to x8, v0 to v7 and stack+N",
	.bad_float = "a float has 32, 64 or 128 bits",
	.dwarf_integers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.dwarf_first_vector = 64,
	.no_prologue = {
		.is_exact = true,
		.caveat = "the function keeps no copy of an argument when it calls _mcount; build without -pg, and record with -P",
		.stack_source = REGISTER_SP,
	},
	.read_prologue = aarch64_read_prologue,
};
