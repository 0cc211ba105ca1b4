#include "values/dwarf/debug_types.h"

#include <sys/param.h>

#include "base/text.h"
#include "symbols/dies.h"
#include "values/abi/abi.h"
#include "values/dwarf/debug_classes.h"
#include "values/dwarf/library_types.h"
#include "values/dwarf/rust_types.h"

#define MAX_DEPTH 64
#define MAX_SIZE (1U << 28)
#define MAX_ALIGNMENT 4096

static const struct type unknown_type = { .kind = TYPE_UNKNOWN, .passing = PASSING_UNKNOWN };
static const struct type void_type = { .kind = TYPE_VOID };
static const struct type hex_type = SCALAR_TYPE(TYPE_HEX, WORD_SIZE);

static const struct type *read_type(struct type_reader *reader, Dwarf_Die *die);

void type_reader_deinit(struct type_reader *reader)
{
	map_deinit(&reader->numbers);
	map_deinit(&reader->unoptimised_units);
	vector_deinit(&reader->types);
}

const struct type *copy_type(struct type_reader *reader, struct type type)
{
	return pool_copy(reader->pool, &type, sizeof(type));
}

const char *copy_name(struct type_reader *reader, Dwarf_Die *die)
{
	const char *name = die_name(die);

	return *name ? pool_copy(reader->pool, name, strlen(name) + 1) : NULL;
}

static uint32_t size_of(Dwarf_Die *die)
{
	return (uint32_t)MIN(die_number(die, DW_AT_byte_size, 0), MAX_SIZE);
}

static uint32_t stated_alignment(Dwarf_Die *die)
{
	return (uint32_t)MIN(die_number(die, DW_AT_alignment, 1), MAX_ALIGNMENT);
}

/* Moves past typedefs and qualifiers, and into a type unit. Returns false for void. */
static bool peel(Dwarf_Die *die)
{
	for (unsigned i = 0; i < MAX_DEPTH; i++) {
		if (dwarf_peel_type(die, die))
			return false;
		if (!dwarf_hasattr(die, DW_AT_signature) || !die_follow(die, DW_AT_signature, die))
			break;
	}
	return true;
}

static struct type float_type(Dwarf_Die *die, uint32_t size)
{
	const char *name = die_name(die);
	/*
	 * x86-64 has a second float type of this size. clang names every complex type just
	 * "complex".
	 */
	bool is_extended = ABI.long_double_bits == 8 * LONG_DOUBLE_SIZE ||
			   strstr(name, "long double") || strstr(name, "_Float64x") ||
			   strstr(name, "__float80") || strstr(name, "(kind=10)") ||
			   !strcmp(name, "complex");
	bool is_plain = size == sizeof(float) || size == sizeof(double) ||
			(size == LONG_DOUBLE_SIZE && is_extended);

	return (struct type)SCALAR_TYPE(is_plain ? TYPE_FLOAT : TYPE_ODD_FLOAT, size);
}

static struct type base_type(struct type_reader *reader, Dwarf_Die *die)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	uint32_t size = size_of(die);
	struct type type = SCALAR_TYPE(TYPE_INTEGER, size);

	/* Rust's () and ! have no size. */
	if (!size)
		return (struct type){ .kind = TYPE_STRUCT,
				      .printer = strcmp(die_name(die), "!") ? &tuple_printer :
									      &never_printer };
	if (!powerof2(size) || size > (encoding == DW_ATE_complex_float ? 2 : 1) * LONG_DOUBLE_SIZE)
		return unknown_type;
	switch (encoding) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		type.is_signed = true;
		/* fall through */
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
		type.kind = size == 1 && !strcmp(die_name(die), "char") ? TYPE_CHAR : TYPE_INTEGER;
		if (strstr(die_name(die), "_BitInt")) {
			type.is_bit_precise = true;
			type.width = (uint8_t)MIN(die_number(die, DW_AT_bit_size, 0), 8 * size);
			type.alignment = MIN(size, ABI.bit_precise_alignment);
		}
		return type;
	case DW_ATE_UTF:
		return (struct type)SCALAR_TYPE(TYPE_CHAR, size);
	case DW_ATE_boolean:
		return (struct type)SCALAR_TYPE(TYPE_BOOL, size);
	case DW_ATE_float:
		return float_type(die, size);
	case DW_ATE_decimal_float:
		return (struct type)SCALAR_TYPE(TYPE_ODD_FLOAT, size);
	case DW_ATE_complex_float:
		type.kind = TYPE_COMPLEX;
		type.alignment = size / 2;
		type.element = copy_type(reader, float_type(die, size / 2));
		return type.element->kind == TYPE_FLOAT ? type : unknown_type;
	default:
		return unknown_type;
	}
}

/*
 * An enum is taken for flags if its values are single bits and their unions, unless they merely
 * count 0, 1, 2, 3.
 */
static bool are_flags(const struct constant *items, size_t count)
{
	uint64_t single = 0, all = 0, small = 0;

	for (size_t i = 0; i < count; i++) {
		single |= powerof2(items[i].value) ? items[i].value : 0;
		all |= items[i].value;
		small |= items[i].value < 64 ? 1ULL << items[i].value : 0;
	}

	bool counts = (small & 0xe) == 0xe || (all == 3 && small & 1);
	bool has_gaps = (size_t)__builtin_popcountll(single) * 2 > count && all > 7;

	return all == single && !powerof2(single) && (!counts || has_gaps);
}

static struct type enum_type(struct type_reader *reader, Dwarf_Die *die)
{
	const struct type *underlying = read_type_of(reader, die);
	uint32_t size = size_of(die) ?: underlying->size;
	struct type type = SCALAR_TYPE(TYPE_ENUM, size, .is_signed = underlying->is_signed);
	VECTOR(struct constant) list = { 0 };

	if (!size || size > WORD_SIZE)
		return type_is_integral(underlying) ? *underlying : unknown_type;
	type.is_signed |= underlying->kind == TYPE_VOID;
	die_each_child(child, die) {
		unsigned spare = 64 - 8 * size;
		uint64_t raised = die_number(child, DW_AT_const_value, 0) << spare;
		struct constant constant = { .value = type.is_signed ?
							      (uint64_t)((int64_t)raised >> spare) :
							      raised >> spare };

		if (dwarf_tag(child) == DW_TAG_enumerator &&
		    (constant.name = copy_name(reader, child)))
			vector_push(&list, constant);
	}

	struct constants constants = { pool_adopt(reader->pool, list.items), list.count,
				       are_flags(list.items, list.count) };

	if (list.count)
		type.constants = pool_copy(reader->pool, &constants, sizeof(constants));
	return type;
}

static struct type pointer_type(struct type_reader *reader, Dwarf_Die *die)
{
	struct type type = SCALAR_TYPE(TYPE_POINTER, WORD_SIZE);
	Dwarf_Die target;

	if (!die_follow(die, DW_AT_type, &target) || !peel(&target))
		return type;
	type.pointee = target;
	if (dwarf_tag(&target) == DW_TAG_subroutine_type)
		type.kind = TYPE_CODE_POINTER;
	else if (dwarf_tag(die) == DW_TAG_pointer_type && !strcmp(die_name(&target), "char") &&
		 size_of(&target) == 1)
		type.kind = TYPE_TEXT_POINTER;
	else if (std_string_type(&target))
		type.kind = TYPE_STRING_POINTER;
	else if (dwarf_tag(die) != DW_TAG_pointer_type || is_rust_reference(die))
		type.kind = TYPE_REFERENCE;
	return type;
}

static struct type member_pointer_type(Dwarf_Die *die)
{
	Dwarf_Die target;

	if (die_follow(die, DW_AT_type, &target) && peel(&target) &&
	    dwarf_tag(&target) == DW_TAG_subroutine_type)
		return (struct type){ .kind = TYPE_ARRAY,
				      .size = 2 * WORD_SIZE,
				      .alignment = WORD_SIZE,
				      .element = &hex_type };
	return (struct type)SCALAR_TYPE(TYPE_INTEGER, WORD_SIZE, .is_signed = true);
}

static struct type array_type(struct type_reader *reader, Dwarf_Die *die)
{
	AUTO_FREE VECTOR(uint64_t) counts = { 0 };
	struct type type = *read_type_of(reader, die);
	/* Fortran's arrays count from 1, and their first index varies fastest. */
	const bool is_fortran = reader->language == LANGUAGE_FORTRAN;

	die_each_child(child, die) {
		uint64_t first = die_number(child, DW_AT_lower_bound, is_fortran);
		uint64_t last = die_number(child, DW_AT_upper_bound, first - 1);

		if (dwarf_tag(child) == DW_TAG_subrange_type)
			vector_push(&counts, die_number(child, DW_AT_count, last + 1 - first));
	}
	if (!counts.count || counts.count > MAX_DEPTH || type.kind <= TYPE_VOID ||
	    dwarf_hasattr(die, DW_AT_data_location))
		return unknown_type;
	for (size_t i = 0; i < counts.count; i++) {
		uint64_t count = counts.items[is_fortran ? i : counts.count - 1 - i];

		type = (struct type){
			.kind = type.kind == TYPE_CHAR && type.size == 1 ? TYPE_TEXT : TYPE_ARRAY,
			.passing = type.passing,
			.size = (uint32_t)MIN(MIN(count, MAX_SIZE) * type.size, MAX_SIZE),
			.alignment = type.alignment,
			.element = copy_type(reader, type),
		};
	}
	if (die_flag(die, DW_AT_GNU_vector)) {
		type.kind = TYPE_VECTOR;
		type.size = type.alignment = size_of(die) ?: type.size;
	}
	return type;
}

/* Fortran's character type. */
static struct type text_type(Dwarf_Die *die)
{
	static const struct type character = SCALAR_TYPE(TYPE_CHAR, 1);

	return size_of(die) ? (struct type){ .kind = TYPE_TEXT,
					     .size = size_of(die),
					     .alignment = 1,
					     .element = &character } :
			      unknown_type;
}

bool read_field(struct type_reader *reader, Dwarf_Die *die, struct field *field)
{
	uint64_t offset = 0, bits = die_number(die, DW_AT_bit_size, 0);
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	*field =
		(struct field){ .name = copy_name(reader, die), .type = read_type_of(reader, die) };
	if (dwarf_attr(die, DW_AT_data_member_location, &attribute) &&
	    dwarf_formudata(&attribute, &offset)) {
		if (dwarf_getlocation(&attribute, &steps, &count) || count != 1 ||
		    steps->atom != DW_OP_plus_uconst)
			return false;
		offset = steps->number;
	}

	uint64_t position = 8 * offset + die_number(die, DW_AT_data_bit_offset, 0);

	/* DWARF's older attribute counts from the highest bit of the word that holds the field. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		position += 8 * (size_of(die) ?: field->type->size) -
			    die_number(die, DW_AT_bit_offset, 0) - bits;
	field->offset = (uint32_t)(position / 8);
	field->first_bit = bits ? position % 8 : 0;
	field->bits = (uint8_t)bits;
	return position / 8 < MAX_SIZE && bits <= 128;
}

static void read_fields(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
	VECTOR(struct field) fields = { 0 };
	bool is_packed = false;

	die_each_child(child, die) {
		int tag = dwarf_tag(child);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(child, DW_AT_declaration) ||
		    text_starts_with(die_name(child), "_vptr"))
			continue;

		struct field field;

		if (!read_field(reader, child, &field))
			continue;
		is_packed |= !field.bits && field.offset % (field.type->alignment ?: 1);
		type->alignment = MAX(type->alignment, field.type->alignment);
		type->alignment = MAX(type->alignment, stated_alignment(child));
		type->passing = MAX(type->passing, field.type->passing);
		vector_push(&fields, field);
	}
	if (is_packed || type->size % type->alignment)
		type->alignment = 1;
	type->field_alignment = type->alignment;
	type->alignment = MAX(type->alignment, stated_alignment(die));
	type->fields = pool_adopt(reader->pool, fields.items);
	type->field_count = fields.count;
}

static struct type class_type(struct type_reader *reader, Dwarf_Die *die)
{
	struct type type = { .kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT,
			     .size = size_of(die),
			     .alignment = 1 };
	Dwarf_Die definition;
	const struct type *string = std_string_type(die);

	if (string)
		return *string;
	if (!dwarf_hasattr(die, DW_AT_byte_size))
		return debug_index_definition(reader->index, die, &definition) ?
			       *read_type(reader, &definition) :
			       unknown_type;
	read_fields(reader, die, &type);
	type.passing = class_passing(die, type.passing);
	if (reader->language == LANGUAGE_RUST)
		read_rust_type(reader, die, &type);
	else if (!(type.printer = cpp_printer(reader, die_name(die), &type)))
		die_each_child(child, die)
			if (dwarf_tag(child) == DW_TAG_variant_part)
				return unknown_type;
	return type;
}

static struct type convert(struct type_reader *reader, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return base_type(reader, die);
	case DW_TAG_enumeration_type:
		return enum_type(reader, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return pointer_type(reader, die);
	case DW_TAG_ptr_to_member_type:
		return member_pointer_type(die);
	case DW_TAG_array_type:
		return array_type(reader, die);
	case DW_TAG_string_type:
		return text_type(die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return class_type(reader, die);
	case DW_TAG_unspecified_type:
		/* Each compiler and language has its own spelling. */
		if (strstr(die_name(die), "nullptr"))
			return (struct type)SCALAR_TYPE(TYPE_NULL, WORD_SIZE);
		return unknown_type;
	default:
		return unknown_type;
	}
}

static const struct type *read_type(struct type_reader *reader, Dwarf_Die *die)
{
	uint64_t key = (uintptr_t)die->addr;
	uint32_t number = map_get(&reader->numbers, key);

	if (number)
		return reader->types.items[number - 1];
	if (reader->depth == MAX_DEPTH)
		return &unknown_type;

	/* A damaged type that contains itself finds this placeholder. */
	size_t slot = reader->types.count;

	vector_push(&reader->types, &unknown_type);
	map_put(&reader->numbers, key, (uint32_t)slot + 1);
	reader->depth++;

	const struct type *type = copy_type(reader, convert(reader, die));

	reader->depth--;
	return reader->types.items[slot] = type;
}

static bool is_atomic(Dwarf_Die type)
{
	for (unsigned i = 0; i < MAX_DEPTH; i++) {
		int tag = dwarf_tag(&type);

		if (tag == DW_TAG_atomic_type)
			return true;
		if ((tag != DW_TAG_typedef && tag != DW_TAG_const_type &&
		     tag != DW_TAG_volatile_type) ||
		    !die_follow(&type, DW_AT_type, &type))
			break;
	}
	return false;
}

/*
 * An atomic type that one instruction can swap is aligned to its size. clang first pads it to such
 * a size.
 */
static struct type atomic_type(const struct type_reader *reader, struct type type)
{
	type.is_atomic = true;
	while (reader->is_llvm && type.size < 2 * WORD_SIZE && !powerof2(type.size))
		type.size++;
	if (type.size && type.size <= 2 * WORD_SIZE && powerof2(type.size))
		type.alignment = MAX(type.alignment, type.size);
	if (reader->is_llvm)
		type.field_alignment = 0;
	return type;
}

const struct type *read_type_of(struct type_reader *reader, Dwarf_Die *die)
{
	Dwarf_Die type;

	if (!dwarf_hasattr_integrate(die, DW_AT_type))
		return &void_type;
	/* A typedef of a type that cannot be read must not be taken for a typedef of void. */
	if (!die_follow(die, DW_AT_type, &type) || dwarf_peel_type(&type, &(Dwarf_Die){ 0 }) < 0) {
		reader->has_lost_types = true;
		return &unknown_type;
	}
	/* A definition overrides its declaration's auto, unless the type was deduced as void. */
	if (dwarf_tag(&type) == DW_TAG_unspecified_type && !strcmp(die_name(&type), "auto") &&
	    !dwarf_hasattr(die, DW_AT_type))
		return &void_type;

	const Dwarf_Die qualified = type;
	const struct type *plain = peel(&type) ? read_type(reader, &type) : &void_type;

	return is_atomic(qualified) ? copy_type(reader, atomic_type(reader, *plain)) : plain;
}

const struct type *read_named_type(struct type_reader *reader, const char *name)
{
	Dwarf_Die die;

	return reader->index && debug_index_type(reader->index, name, &die) && peel(&die) ?
		       read_type(reader, &die) :
		       NULL;
}

const struct type *read_pointee(struct type_reader *reader, const struct type *pointer)
{
	Dwarf_Die target = pointer->pointee;

	return target.addr ? read_type(reader, &target) : pointer->referent ?: &void_type;
}
