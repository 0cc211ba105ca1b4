#include "values/abi/rust_passing.h"

#include <assert.h>
#include <sys/param.h>

#include "values/abi/abi.h"

#define MAX_DEPTH 32

/* The minor versions in which the convention changed. */
#define ALIGNS_WIDE_INTEGERS 77
#define PAIRS_MIXED_VARIANTS 78
#define RETURNS_WIDE_PAIRS_IN_MEMORY 84
/* Distributions build rustc with an LLVM of their own, and LLVM before 20 misplaced an i128. */
#define NEEDS_LLVM_20 91

enum scalar_class {
	SCALAR_UNSIGNED,
	SCALAR_SIGNED,
	SCALAR_POINTER,
	SCALAR_FLOAT,
};

struct scalar {
	enum scalar_class class;
	uint32_t offset, size;
	bool is_bit; /* a byte that is 0 or 1, which to LLVM is one bit */
};

/* How rustc represents a type for LLVM: as one scalar, a pair, or just bytes if count is 0. */
struct repr {
	struct scalar scalars[2];
	unsigned count;
	bool is_unknown;
};

static const struct repr bytes, unknown = { .is_unknown = true };

static struct repr repr_of(const struct type *type, unsigned version, unsigned depth);

static struct scalar scalar_of(const struct type *type)
{
	struct scalar scalar = {
		.class = type->kind == TYPE_FLOAT || type->kind == TYPE_ODD_FLOAT ? SCALAR_FLOAT :
			 type_is_pointer(type)					  ? SCALAR_POINTER :
			 type->is_signed					  ? SCALAR_SIGNED :
										    SCALAR_UNSIGNED,
		.size = type->size,
		.is_bit = type->size == 1 &&
			  (type->kind == TYPE_BOOL || (type->constants && !type->is_signed))
	};

	for (size_t i = 0; type->constants && i < type->constants->count; i++)
		scalar.is_bit &= type->constants->items[i].value <= 1;
	return scalar;
}

static uint32_t alignment_of(const struct scalar *scalar, unsigned version)
{
	return version >= ALIGNS_WIDE_INTEGERS || ABI.bit_precise_alignment > WORD_SIZE ?
		       scalar->size :
		       MIN(scalar->size, WORD_SIZE);
}

/* Two scalars are a pair only if they lie as they would in a struct of their own. */
static struct repr pair_of(struct scalar a, struct scalar b, uint32_t size, unsigned version)
{
	const struct scalar first = a.offset < b.offset ? a : b,
			    second = a.offset < b.offset ? b : a;
	const uint32_t alignment = MAX(alignment_of(&a, version), alignment_of(&b, version));

	if (first.offset || second.offset != roundup(first.size, alignment_of(&second, version)) ||
	    size != roundup(second.offset + second.size, alignment))
		return bytes;
	return (struct repr){ .scalars = { first, second }, .count = 2 };
}

/* Returns how many fields have a size, and gives the first two of those. */
static size_t sized_fields(const struct type *type, const struct field *found[2])
{
	size_t count = 0;

	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].type->size && count++ < 2)
			found[count - 1] = &type->fields[i];
	return count;
}

static struct repr field_repr(const struct field *field, unsigned version, unsigned depth)
{
	struct repr repr = repr_of(field->type, version, depth + 1);

	repr.scalars[0].offset += field->offset;
	return repr;
}

static struct repr struct_repr(const struct type *type, unsigned version, unsigned depth)
{
	const struct field *fields[2];
	const size_t count = sized_fields(type, fields);

	if (count == 1 && fields[0]->type->size == type->size)
		return field_repr(fields[0], version, depth);
	if (count != 2)
		return bytes;

	const struct repr a = field_repr(fields[0], version, depth),
			  b = field_repr(fields[1], version, depth);

	if (a.is_unknown || b.is_unknown)
		return unknown;
	return a.count == 1 && b.count == 1 ?
		       pair_of(a.scalars[0], b.scalars[0], type->size, version) :
		       bytes;
}

static bool can_share(const struct scalar *a, const struct scalar *b, unsigned version)
{
	return a->offset == b->offset && a->size == b->size &&
	       (a->class == b->class || (version >= PAIRS_MIXED_VARIANTS &&
					 a->class != SCALAR_FLOAT && b->class != SCALAR_FLOAT));
}

/* For an enum whose tag is a niche: a value that the one variant with data cannot have. */
static struct repr niche_repr(const struct printer *printer, unsigned version, unsigned depth)
{
	const struct field *fields[2];
	struct repr repr = bytes;

	for (const struct variant *variant = printer->variants;
	     variant < printer->variants + printer->variant_count; variant++) {
		if (variant->is_default && !variant->is_impossible)
			repr = struct_repr(variant->payload.type, version, depth + 1);
		else if (sized_fields(variant->payload.type, fields))
			return bytes;
	}
	for (size_t i = 0; i < repr.count; i++)
		repr.scalars[i].is_bit &=
			!printer->first.type || repr.scalars[i].offset != printer->first.offset;
	return repr;
}

/* An enum is a pair if its variants have no more than one scalar each, all in the same place. */
static struct repr enum_repr(const struct type *type, unsigned version, unsigned depth)
{
	const struct printer *printer = type->printer;
	const struct variant *end = printer->variants + printer->variant_count;
	struct repr shared = bytes;
	uint64_t tags = 0;

	for (const struct variant *variant = printer->variants; variant < end; variant++) {
		if (variant->is_default && !variant->is_impossible)
			return niche_repr(printer, version, depth);
		tags |= variant->tag;
	}
	if (!printer->first.type)
		return unknown;

	struct scalar tag = scalar_of(type->fields[0].type);

	tag.is_bit = tag.size == 1 && tags <= 1;
	if (tag.size == type->size)
		return (struct repr){ .scalars = { tag }, .count = 1 };
	for (const struct variant *variant = printer->variants; variant < end; variant++) {
		const struct field *fields[2];
		const size_t count = sized_fields(variant->payload.type, fields);
		struct repr repr = count == 1 ? field_repr(fields[0], version, depth) : bytes;

		if (!count)
			continue;
		if (repr.count != 1 ||
		    (shared.count && !can_share(shared.scalars, repr.scalars, version)))
			return repr.is_unknown ? unknown : bytes;
		repr.scalars->is_bit &= !shared.count || shared.scalars->is_bit;
		shared = repr;
	}
	return shared.count ? pair_of(tag, shared.scalars[0], type->size, version) : bytes;
}

static struct repr repr_of(const struct type *type, unsigned version, unsigned depth)
{
	const struct field *fields[2];

	if (type->kind == TYPE_UNKNOWN || depth > MAX_DEPTH)
		return unknown;
	if (type_is_scalar(type) || type->kind == TYPE_ODD_FLOAT)
		return (struct repr){ .scalars = { scalar_of(type) }, .count = 1 };
	if (type->is_coroutine || !type_has_fields(type))
		return bytes;
	if (type_has_printer(type, PRINT_CHOICE))
		return enum_repr(type, version, depth);
	if (type->kind == TYPE_STRUCT)
		return struct_repr(type, version, depth);
	if (sized_fields(type, fields) != 1)
		return bytes;

	/* MaybeUninit is such a union, and may hold any bits. */
	struct repr repr = struct_repr(type, version, depth);

	repr.scalars[0].is_bit = repr.scalars[1].is_bit = false;
	return repr;
}

static struct repr passed_repr(const struct type *type, unsigned version)
{
	struct repr repr = repr_of(type, version, 0);

	if (repr.count || repr.is_unknown || type->size > WORD_SIZE)
		return repr;
	return (struct repr){ .scalars = { { .size = WORD_SIZE } }, .count = 1 };
}

static void add_scalar(struct place *whole, const struct scalar *scalar, const struct place *place)
{
	for (uint32_t at = 0; at < scalar->size; at += WORD_SIZE) {
		const struct place word = place_plus(*place, at);
		const struct piece *piece = place_piece(&word, 1);

		assert(whole->piece_count < MAX_PIECES);
		whole->pieces[whole->piece_count++] = (struct piece){
			.start = (uint8_t)(scalar->offset + at),
			.size = (uint8_t)MIN(scalar->size, WORD_SIZE),
			.source = piece ? piece->source : SOURCE_STACK,
			.is_bit = scalar->is_bit,
			.constant = (uint64_t)word.path.offsets[0],
		};
	}
}

/* Pieces on the stack that lie as they do in the value are simply that value in memory. */
static struct place simplified(struct place place)
{
	for (const struct piece *piece = place.pieces; piece < place.pieces + place.piece_count;
	     piece++)
		if (piece->source != SOURCE_STACK || piece->is_bit ||
		    piece->constant != place.pieces->constant + piece->start)
			return place;
	return place_on_stack((uint32_t)place.pieces->constant);
}

bool rust_place_parameter(struct parameter *parameter, struct argument_counts *counts,
			  struct dialect dialect)
{
	const struct type *type = parameter->value.type;
	const struct repr repr = passed_repr(type, dialect.rust);
	struct place place = { .caveat = foreign_caveat };

	parameter->value.place = (struct place){ 0 };
	if (repr.is_unknown || !type->size)
		return !repr.is_unknown;
	if (!repr.count) {
		place_by_address(parameter, counts);
		return true;
	}
	for (const struct scalar *scalar = repr.scalars; scalar < repr.scalars + repr.count;
	     scalar++) {
		const bool is_float = scalar->class == SCALAR_FLOAT;
		const struct place next = next_scalar_place(
			counts, is_float ? TYPE_ODD_FLOAT : TYPE_INTEGER, scalar->size);

		if (scalar->size > WORD_SIZE && place_is_on_stack(&next) &&
		    dialect.rust < NEEDS_LLVM_20)
			return false;
		add_scalar(&place, scalar, &next);
	}
	parameter->value.place = simplified(place);
	return true;
}

bool rust_place_result(struct signature *signature, struct dialect dialect)
{
	const struct type *type = signature->result.type;
	const struct repr repr = passed_repr(type, dialect.rust);
	const bool is_wide_pair = repr.count == 2 && type->size > 2 * WORD_SIZE;
	const uint8_t integers[] = { 0, ABI.second_result };
	struct place *result = &signature->result.place;
	struct argument_counts counts = { 0 };

	*result = place_unknown(type->size ? foreign_caveat : NULL);
	if (repr.is_unknown || !type->size)
		return !repr.is_unknown;
	/* LLVM returns three words in registers, but perhaps not four. */
	if (is_wide_pair && dialect.rust < RETURNS_WIDE_PAIRS_IN_MEMORY)
		return repr.scalars[0].size != repr.scalars[1].size ||
		       ABI.result_address != ABI.integers[0];
	if (is_wide_pair || !repr.count) {
		/* An optimised function need not return the address. */
		*result = place_behind(place_in_register(FTR_SOURCE_STASH));
		signature->result_is_indirect = true;
		signature->end.integers = signature->end.integer_registers =
			ABI.result_address == ABI.integers[0];
		return true;
	}
	for (const struct scalar *scalar = repr.scalars; scalar < repr.scalars + repr.count;
	     scalar++) {
		struct place place = { 0 };

		if (scalar->class == SCALAR_FLOAT)
			place = place_in_register((uint8_t)(FTR_SOURCE_VECTOR + counts.floats++));
		for (uint32_t at = 0; scalar->class != SCALAR_FLOAT && at < scalar->size &&
				      counts.integers < COUNT_OF(integers);
		     at += WORD_SIZE)
			place_add_piece(&place, at, WORD_SIZE, integers[counts.integers++]);
		add_scalar(result, scalar, &place);
	}
	return true;
}
