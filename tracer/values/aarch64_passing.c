/* AAPCS64, "Parameter passing" and "Result return", as Linux has them. */
#include <sys/param.h>

#include "values/aarch64.h"

#define PAIR_SIZE (2 * WORD_SIZE)
#define MAX_MEMBERS 4
#define MAX_DEPTH 32

/*
 * What a type is made of. If that is up to four floats or vectors of one size (a homogeneous
 * aggregate), each gets a register.
 */
struct makeup {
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
static uint64_t survey(struct makeup *makeup, const struct type *type, unsigned depth)
{
	uint64_t count = 0;

	makeup->has_atomic |= type->is_atomic;
	if (type->kind == TYPE_UNKNOWN || depth > MAX_DEPTH) {
		makeup->is_unknown = true;
	} else if (is_member(type)) {
		const struct type *first = makeup->member = makeup->member ?: type;

		makeup->is_mixed |= first->size != type->size ||
				    (first->kind == TYPE_VECTOR) != (type->kind == TYPE_VECTOR);
		return 1;
	} else if (type->element && type->kind != TYPE_VECTOR) {
		makeup->has_empty_array |= !type->size;
		count = survey(makeup, type->element, depth + 1) *
			(type->size / (type->element->size ?: 1));
	} else if (!type_has_fields(type)) {
		makeup->is_mixed = true;
	}
	for (size_t i = 0; i < type->field_count && !makeup->is_mixed && !makeup->is_unknown; i++) {
		uint64_t inner = survey(makeup, type->fields[i].type, depth + 1);

		count = type->kind == TYPE_UNION ? MAX(count, inner) : count + inner;
	}
	/* A type with padding at any level is not homogeneous. */
	makeup->is_mixed |= count && count * makeup->member->size != type->size;
	return MIN(count, MAX_MEMBERS + 1);
}

/* The result's member is NULL unless the type is passed in vector registers. */
static struct makeup makeup_of(const struct type *type, struct dialect dialect)
{
	struct makeup makeup = { 0 };
	uint64_t count = survey(&makeup, type, 0);

	makeup.is_unknown |= type_is_unclassified(type) ||
			     (type->kind == TYPE_VECTOR && type->size < WORD_SIZE) ||
			     (makeup.has_empty_array && count && !makeup.is_mixed);
	/* clang takes no atomic type for a member. */
	makeup.is_mixed |= dialect.llvm && makeup.has_atomic && !is_member(type);
	if (makeup.is_mixed || !count || count > MAX_MEMBERS)
		makeup.member = NULL;
	return makeup;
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

bool aarch64_place_parameter(struct parameter *parameter, struct argument_counts *counts,
			     struct dialect dialect)
{
	const struct type *type = parameter->value.type;
	const struct makeup makeup = makeup_of(type, dialect);

	if (makeup.is_unknown)
		return false;
	if (makeup.member)
		take_vectors(&parameter->value, makeup.member, counts);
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
bool aarch64_place_result(struct signature *signature, struct dialect dialect)
{
	struct parameter first = { .value = signature->result };
	const bool by_reference = first.value.type->passing == PASSED_BY_REFERENCE;

	if (!by_reference &&
	    !aarch64_place_parameter(&first, &(struct argument_counts){ 0 }, dialect))
		first.value.place = place_unknown(unclassified_caveat);
	signature->result = first.value;
	signature->result_is_indirect = by_reference || first.is_indirect;
	/* The function need not preserve x8, nor return it. */
	if (signature->result_is_indirect)
		signature->result.place = place_behind(place_in_register(FTR_SOURCE_STASH));
	return true;
}
