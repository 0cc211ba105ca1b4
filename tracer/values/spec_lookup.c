#include "values/spec_lookup.h"

#include "values/abi/abi.h"
#include "values/dwarf/library_types.h"
#include "values/spec_internal.h"

#define MAX_DEPTH 16

static const char no_argument_caveat[] =
	"there is no such argument; argN counts integers and pointers, and fpargN floating ones";
static const char no_result_caveat[] =
	"there is no result; retval%" RESULT_NAME " shows the register anyway";
static const char no_float_caveat[] = "the result is not a float; leave out the /f";

static const struct type word_type = SCALAR_TYPE(TYPE_WORD, WORD_SIZE);
static const struct type pointer_type = SCALAR_TYPE(TYPE_POINTER, WORD_SIZE);
static const struct type double_type = SCALAR_TYPE(TYPE_FLOAT, sizeof(double));

#define MAX_LISTED_BYTES 400

static const char no_fields_caveat[] =
	"fields need types from debug information; build with -g, or give an offset, as in arg1+16";

static bool find_field(struct value *value, const char *name, unsigned depth)
{
	for (size_t i = 0; i < value->type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &value->type->fields[i];

		/* A class's own fields hide those of its bases, which come first. */
		if (field->name && !strcmp(field->name, name)) {
			*value = value_field(value, field);
			return true;
		}
	}
	for (size_t i = 0; i < value->type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &value->type->fields[i];
		struct value inner = value_field(value, field);

		if (!field->name && find_field(&inner, name, depth + 1))
			return *value = inner, true;
	}
	return false;
}

static void list_fields(byte_buffer *list, const struct type *type, unsigned depth)
{
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++) {
		const char *name = type->fields[i].name;

		if (list->count > MAX_LISTED_BYTES)
			return;
		if (!name) {
			list_fields(list, type->fields[i].type, depth + 1);
			continue;
		}
		put_bytes(list, ", ", list->count ? 2 : 0);
		put_bytes(list, name, strlen(name));
		put_bytes(list, ", ...", list->count > MAX_LISTED_BYTES ? 5 : 0);
	}
}

static const char *missing_field_caveat(struct pool *pool, const struct type *type,
					const char *name)
{
	AUTO_FREE byte_buffer list = { 0 };

	if (type->kind == TYPE_UNKNOWN || type->kind == TYPE_WORD)
		return no_fields_caveat;
	list_fields(&list, type, 0);
	if (!list.count)
		return pool_format(pool, "there is no field '%s', since that value has no fields",
				   name);
	return pool_format(pool, "there is no field '%s'; the fields are %.*s", name,
			   (int)list.count, (const char *)list.items);
}

/* Follows a path such as ->next->name. If it leads nowhere, the value's caveat says why. */
static struct value follow_fields(const struct value_spec *spec, struct value value,
				  struct type_reader *types)
{
	vector_each(name, &spec->path) {
		if (!place_is_known(&value.place) && value.place.caveat)
			break;
		if (type_is_pointer(value.type))
			value = (struct value){ .type = read_pointee(types, value.type),
						.place = place_behind(value.place) };
		if (!find_field(&value, *name, 0))
			return unknown_value(missing_field_caveat(types->pool, value.type, *name));
	}
	return value;
}

static struct value cast(const struct value_spec *spec, struct value pointer,
			 struct type_reader *types)
{
	const struct type *type = read_named_type(types, spec->cast);

	if (!type)
		return unknown_value(pool_format(
			types->pool,
			"the debug information of the file that the call is traced in has no type '%s'",
			spec->cast));
	return place_is_known(&pointer.place) ?
		       (struct value){ .type = type, .place = place_behind(pointer.place) } :
		       pointer;
}

static struct value untyped_value(const struct value_spec *spec, struct place place)
{
	return (struct value){ .type = spec->subject == SUBJECT_FLOAT ? &double_type : &word_type,
			       .place = place };
}

static bool wants_text(const struct value_spec *spec)
{
	return spec->format == 's' || spec->format == 'S';
}

static unsigned count_for(const struct value_spec *spec, const struct argument_counts *counts)
{
	return spec->subject == SUBJECT_FLOAT ? counts->floats : counts->integers;
}

/* The address of an object that is passed by its address. */
static struct value address_of(struct place object)
{
	return (struct value){ .type = &pointer_type, .place = place_of_address(object) };
}

/*
 * The part of a parameter or a result that the spec selects: all of it, its address, or one word.
 */
static struct value narrow(const struct value_spec *spec, struct value value, bool is_indirect,
			   unsigned word, bool is_whole)
{
	bool is_string = type_is_string(value.type) && wants_text(spec);

	if (spec->path.count || is_string ||
	    (!spec->format && !spec->size && !spec->has_offset && is_whole))
		return value;
	if (is_indirect)
		return address_of(value.place);
	if (value.member)
		return (struct value){ .type = value.member,
				       .place =
					       place_plus(value.place, word * value.member->size) };
	if (is_whole && (value.type->size <= WORD_SIZE || value.type->kind == TYPE_FLOAT))
		return value;
	return untyped_value(spec, place_plus(value.place, word * WORD_SIZE));
}

/* Whether only floats lie in the word at this offset. */
static bool is_floating(const struct type *type, uint64_t offset, unsigned depth)
{
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &type->fields[i];

		if (field->offset < offset + WORD_SIZE &&
		    field->offset + field->type->size > offset &&
		    !is_floating(field->type, offset > field->offset ? offset - field->offset : 0,
				 depth + 1))
			return false;
	}
	if (type->element && type->kind != TYPE_VECTOR && depth < MAX_DEPTH)
		return is_floating(type->element, offset % (type->element->size ?: 1), depth + 1);
	return !type_is_integral(type) && !type_is_string(type);
}

static struct value part_of(const struct value_spec *spec, const struct parameter *parameter)
{
	const struct argument_counts *before = &parameter->before, *after = &parameter->after;
	unsigned integers = after->integers - before->integers;
	unsigned floats = after->floats - before->floats;
	unsigned word = spec->index - count_for(spec, before);

	if (integers && floats)
		word = is_floating(parameter->value.type, 0, 0) != (spec->subject == SUBJECT_FLOAT);
	return narrow(spec, parameter->value, parameter->is_indirect, word, integers + floats == 1);
}

static struct value find_argument(const struct value_spec *spec, const struct signature *signature)
{
	struct argument_counts counts = signature->end;
	struct place place = { 0 };

	if (signature->result_is_indirect && spec->subject == SUBJECT_INTEGER && !spec->index &&
	    !signature->uncounted && ABI.result_address == ABI.integers[0])
		return address_of(place_behind(place_in_register(ABI.result_address)));
	for (size_t i = 0; i < signature->counted; i++) {
		const struct parameter *parameter = &signature->parameters.items[i];

		if (spec->index >= count_for(spec, &parameter->before) &&
		    spec->index < count_for(spec, &parameter->after))
			return part_of(spec, parameter);
	}
	if (signature->is_known && !signature->is_variadic &&
	    signature->counted == signature->parameters.count &&
	    spec->index >= count_for(spec, &counts))
		return unknown_value(no_argument_caveat);
	if (signature->uncounted)
		return unknown_value(signature->uncounted);
	while (count_for(spec, &counts) <= spec->index)
		place = spec->subject == SUBJECT_FLOAT ?
				next_scalar_place(&counts, TYPE_FLOAT,
						  spec->size ?: sizeof(double)) :
				next_scalar_place(&counts, TYPE_WORD, WORD_SIZE);
	return untyped_value(spec, place);
}

static struct value find_result(const struct value_spec *spec, const struct signature *signature)
{
	bool wants_float = spec->format == 'f' && !spec->has_offset && !spec->path.count;

	if (!signature->is_known)
		return untyped_value(spec, place_in_register(!wants_float ? 0 :
							     spec->size == LONG_DOUBLE_SIZE ?
									    ABI.long_double_result :
									    FTR_SOURCE_VECTOR));
	if (wants_float &&
	    (signature->result_is_indirect || !is_floating(signature->result.type, 0, 0)))
		return unknown_value(no_float_caveat);
	return narrow(spec, signature->result, signature->result_is_indirect, 0, true);
}

static enum type_kind kind_for(const struct value_spec *spec, const struct type *type)
{
	bool is_in_place = spec->has_offset || (spec->path.count && !type_is_integral(type));

	switch (spec->format) {
	case 'd':
		return type->kind == TYPE_WORD && !spec->size ? TYPE_WORD : TYPE_INTEGER;
	case 'x':
		return TYPE_HEX;
	case 'o':
		return TYPE_OCTAL;
	case 'c':
		return TYPE_CHAR;
	case 'p':
		return TYPE_CODE_POINTER;
	case 'f':
		return TYPE_FLOAT;
	case 's':
		return is_in_place ? TYPE_TEXT : TYPE_TEXT_POINTER;
	case 'S':
		return is_in_place ? TYPE_STRUCT : TYPE_STRING_POINTER;
	default:
		return TYPE_INTEGER;
	}
}

/* The type as the spec's format and size change it. */
static struct type formatted_type(const struct value_spec *spec, const struct type *type)
{
	struct type result = { .kind = kind_for(spec, type), .size = WORD_SIZE };
	bool is_scalar = type_is_scalar(type);

	if ((!spec->format && !spec->size) ||
	    (wants_text(spec) && (type_is_string(type) || type->kind == TYPE_TEXT ||
				  type->kind == TYPE_STRING_POINTER)))
		return *type;
	if (result.kind == TYPE_STRUCT)
		return libstdcxx_string;
	if (result.kind == TYPE_STRING_POINTER)
		result.referent = &libstdcxx_string;
	if (result.kind == TYPE_TEXT)
		result.size = type->kind == TYPE_ARRAY ? type->size : 0;
	else if (spec->size)
		result.size = spec->size;
	else if (result.kind == TYPE_CHAR)
		result.size = 1;
	else if (result.kind == TYPE_FLOAT)
		result.size = type->kind == TYPE_FLOAT || type->size == sizeof(float) ? type->size :
											WORD_SIZE;
	else if (!type_is_pointer(&result) && type->size && (is_scalar || type->size < WORD_SIZE))
		result.size = type->size > WORD_SIZE && result.kind != TYPE_INTEGER ? WORD_SIZE :
										      type->size;
	if (result.kind == TYPE_INTEGER && !spec->size) {
		result.is_bit_precise = type->is_bit_precise;
		result.width = type->width;
	}
	result.is_signed = result.kind == TYPE_INTEGER && spec->format != 'u' &&
			   (spec->format || type->is_signed || type->kind == TYPE_WORD);
	return result;
}

/*
 * A prologue saves no more of a register than the argument's type fills, which hints at that type.
 */
static void shrink_to_fit(struct type *type, const struct place *place,
			  const struct prologue *prologue)
{
	const unsigned min_size = type->kind == TYPE_FLOAT ? sizeof(float) : 1;

	for (unsigned size = type->size; size >= min_size; size /= 2) {
		if (prologue_keeps(prologue, *place, size)) {
			type->size = size;
			return;
		}
	}
}

static bool name_same_value(const struct value_spec *a, const struct value_spec *b)
{
	if (a->subject != b->subject || a->index != b->index || a->has_offset != b->has_offset ||
	    a->offset != b->offset || strcmp(a->cast ?: "", b->cast ?: "") != 0 ||
	    a->path.count != b->path.count ||
	    place_registers(&a->place) != place_registers(&b->place) ||
	    memcmp(&a->place.path, &b->place.path, sizeof(a->place.path)) != 0)
		return false;
	for (size_t i = 0; i < a->path.count; i++)
		if (strcmp(a->path.items[i], b->path.items[i]) != 0)
			return false;
	return true;
}

bool spec_has_format(const struct value_spec *spec)
{
	return spec->format || spec->size;
}

/* Whether the spec adds nothing to the other. */
static bool is_implied(const struct value_spec *spec, const struct value_spec *other)
{
	return name_same_value(spec, other) &&
	       (!spec_has_format(spec) ||
		(spec->format == other->format && spec->size == other->size));
}

/* A spec without a format takes the format of the first spec for the same value that has one. */
static const struct value_spec *refined(const struct value_spec *const *specs, size_t count,
					size_t index)
{
	for (size_t i = 0; i < count && !spec_has_format(specs[index]); i++)
		if (spec_has_format(specs[i]) && name_same_value(specs[i], specs[index]))
			return specs[i];
	return specs[index];
}

const struct value_spec *spec_to_show(const struct value_spec *const *specs, size_t count,
				      size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (is_implied(specs[index], refined(specs, count, i)))
			return NULL;
	return refined(specs, count, index);
}

void add_specified(struct capture_builder *builder, const struct value_spec *spec,
		   const struct signature *signature)
{
	bool is_result = spec->subject == SUBJECT_RESULT, is_placed = place_is_known(&spec->place);

	if (is_result && !is_placed && signature->is_known &&
	    signature->result.type->kind == TYPE_VOID) {
		operands_note(&builder->operands, no_result_caveat);
		return;
	}

	struct value value =
		is_result ? find_result(spec, signature) : find_argument(spec, signature);

	/* With a place, the argument's number is only a label, unless a path needs its type. */
	if (is_placed && spec->path.count)
		value.place = spec->place;
	else if (is_placed)
		value = untyped_value(spec, spec->place);
	if (spec->has_offset)
		value = untyped_value(spec, place_plus(place_behind(value.place), spec->offset));
	value = follow_fields(spec, spec->cast ? cast(spec, value, builder->types) : value,
			      builder->types);
	if (value.type->kind == TYPE_REFERENCE && spec_has_format(spec) && spec->format != 'p') {
		const struct type *referent = read_pointee(builder->types, value.type);

		if (wants_text(spec) ? type_is_string(referent) || referent->kind == TYPE_TEXT ||
					       referent->kind == TYPE_TEXT_POINTER :
				       type_is_scalar(referent))
			value = (struct value){ .type = referent,
						.place = place_behind(value.place) };
	}

	struct type type = formatted_type(spec, value.type);

	if ((value.type == &word_type || value.type == &double_type) && !spec->size &&
	    !type_is_pointer(&type) && value.place.piece_count)
		shrink_to_fit(&type, &value.place, builder->operands.prologue);
	if (spec->size || !type_is_integral(&type) || type_is_pointer(&type))
		value.first_bit = value.bits = 0;
	value.type = &type;
	capture_add(builder, &value);
}
