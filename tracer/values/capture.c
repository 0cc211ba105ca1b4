#include <assert.h>
#include <sys/param.h>

#include "values/capture_internal.h"
#include "values/dwarf/library_types.h"

/* These limit what is shown of a struct or an array; the rest is "...". */
#define MAX_SCALARS 16
#define MAX_ELEMENTS 8
#define MAX_NESTING 8
/* Each variant of a choice has its own scalars, so these limit them all together. */
#define MAX_PARTS 512
#define MAX_CAPTURES 32

#define MAX_TYPE_NAME 512

/* This much of a struct in memory is copied by one capture. */
#define MAX_COPY_SIZE 128

static const char odd_type_caveat[] =
	"ftr cannot show a value of this type; ask for its bits, as in arg1/x or fparg1/x";

static const char unstored_caveat[] =
	"gcc need not store a field that the function never reads; build with -O0, or "
	"ask for the field, as in arg1->name";
static const char width_caveat[] =
	"clang does not give the width of a _BitInt, so one that is not small is unknown; ask for "
	"its bits, as in arg1/x";

void add_punctuation(struct capture_builder *builder, const char *text)
{
	put_bytes(&builder->punctuation, text, strlen(text));
}

size_t add_step(struct capture_builder *builder, struct part part)
{
	if (builder->punctuation.count) {
		vector_push(&builder->punctuation, '\0');
		part.before = pool_copy(builder->types->pool, builder->punctuation.items,
					builder->punctuation.count);
		builder->punctuation.count = 0;
	}
	vector_push(&builder->parts, part);
	return builder->parts.count - 1;
}

void add_part(struct capture_builder *builder, struct part part)
{
	if (!part.first.kind)
		part.kind = PART_UNKNOWN;
	builder->scalars++;
	add_step(builder, part);
}

void end_skip(struct capture_builder *builder, size_t step)
{
	if (builder->punctuation.count)
		add_step(builder, (struct part){ .kind = PART_NOTHING });
	assert(builder->parts.items[step].kind < PART_UNKNOWN);
	builder->parts.items[step].skipped = (uint32_t)(builder->parts.count - 1 - step);
}

bool is_full(const struct capture_builder *builder, struct nesting nesting)
{
	return builder->scalars >= MAX_SCALARS || nesting.depth > MAX_NESTING ||
	       builder->parts.count - builder->first_part >= MAX_PARTS ||
	       builder->operands.captures.count - builder->first_capture >= MAX_CAPTURES;
}

struct operand scalar_operand(struct capture_builder *builder, struct place place, unsigned size,
			      uint8_t flags)
{
	const uint32_t offset = (uint32_t)place.path.offsets[0];

	if (builder->whole->is_partly_stored && place.path.steps == 1 &&
	    (offset >= 64 || !(builder->whole->stored >> offset & ((1U << size) - 1))))
		place = place_unknown(unstored_caveat);
	return operand_at(&builder->operands, place, size, flags);
}

struct part scalar_part(struct capture_builder *builder, const struct value *value,
			enum part_kind kind, uint8_t flags)
{
	const struct type *type = value->type;
	unsigned size = value->bits ? (value->first_bit + value->bits + 7U) / 8 : type->size;
	const struct piece *piece = place_piece(&value->place, size);
	struct part part = { .kind = kind,
			     .is_signed = type->is_signed,
			     .first_bit = value->first_bit,
			     .bits = value->bits ?: (uint8_t)(8 * MIN(size, 2 * WORD_SIZE)),
			     .constants = type->constants };

	if (piece && piece->is_bit)
		part.bits = 1;
	if (size && size <= WORD_SIZE) {
		part.first = scalar_operand(builder, value->place, size, flags);
	} else if (size == 2 * WORD_SIZE && !value->bits) {
		part.kind = kind == PART_FLOAT ? PART_LONG_DOUBLE : PART_WIDE_INTEGER;
		part.second = operand_at(&builder->operands, place_plus(value->place, WORD_SIZE),
					 WORD_SIZE, 0);
		if (part.second.kind)
			part.first = scalar_operand(builder, value->place, WORD_SIZE, 0);
	} else {
		operands_note(&builder->operands, odd_type_caveat);
	}
	return part;
}

static void add_scalar(struct capture_builder *builder, const struct value *value,
		       enum part_kind kind)
{
	struct part part = scalar_part(builder, value, kind, 0);

	if (value->type->is_bit_precise && !value->bits) {
		part.kind = PART_WIDE_INTEGER;
		part.bits = value->type->width ?: part.bits;
		/* A narrower _BitInt would have had a smaller size. */
		if (!value->type->width) {
			part.min_bits =
				value->type->size == 1 ? 1 + part.is_signed : part.bits / 2 + 1;
			operands_note(&builder->operands, width_caveat);
		}
	}
	add_part(builder, part);
}

void add_address(struct capture_builder *builder, const struct value *value)
{
	const bool is_code = value->type->kind == TYPE_CODE_POINTER;
	struct part part = scalar_part(builder, value, is_code ? PART_CODE : PART_POINTER,
				       is_code ? FTR_CAPTURE_CODE : FTR_CAPTURE_DATA);

	if (part.first.kind >= OPERAND_PLAIN)
		part.second = (struct operand){
			.kind = OPERAND_PLAIN,
			.capture = part.first.capture,
			.offset = WORD_SIZE + (part.first.steps ? sizeof(struct ftr_memory) : 0),
			.size = is_code ? sizeof(ftr_address) : sizeof(ftr_file_page),
		};
	add_part(builder, part);
}

void add_text(struct capture_builder *builder, struct place place, struct part part)
{
	/* One byte more than is shown tells whether there is more. */
	uint64_t size = builder->string_limit + 1;

	if (part.second.kind == OPERAND_CONSTANT)
		size = MAX(MIN(size, part.second.constant), 1);
	part.first = operand_for_text(&builder->operands, place, (unsigned)size,
				      part.kind == PART_TEXT ? FTR_CAPTURE_TEXT : 0);
	add_part(builder, part);
}

static void add_pointed_text(struct capture_builder *builder, const struct value *value)
{
	struct part part = { .kind = value->is_buffer ? PART_BYTES : PART_TEXT };
	const struct piece *piece = place_piece(&value->place, WORD_SIZE);

	if (value->length)
		part.second = operand_at(&builder->operands, value->length->place,
					 value->length->type->size, 0);
	if (value->factor)
		part.factor = operand_at(&builder->operands, value->factor->place,
					 value->factor->type->size, 0);
	if ((value->length && !part.second.kind) || (value->factor && !part.factor.kind) ||
	    (piece && piece->source == SOURCE_CONSTANT))
		add_scalar(builder, value, PART_POINTER);
	else
		add_text(builder, place_behind(value->place), part);
}

/* The name comes after the pointer to the virtual table. */
static void add_type_name(struct capture_builder *builder, const struct value *value)
{
	const struct place name = place_behind(place_plus(place_behind(value->place), WORD_SIZE));

	add_part(builder,
		 (struct part){ .kind = PART_TYPE_NAME,
				.first = operand_for_text(&builder->operands, name, MAX_TYPE_NAME,
							  FTR_CAPTURE_TEXT) });
}

void copy_at_once(struct capture_builder *builder, const struct value *value)
{
	if (value->place.path.steps && value->type->size)
		operand_at(&builder->operands, value->place, MIN(value->type->size, MAX_COPY_SIZE),
			   0);
}

/*
 * Bases and anonymous structs merge with the struct that holds them. Returns false once the
 * remaining fields have been left out.
 */
static bool add_fields(struct capture_builder *builder, const struct value *value,
		       struct nesting nesting, bool *is_first)
{
	nesting.in_union |= value->type->kind == TYPE_UNION;
	nesting.depth++;
	for (size_t i = 0; i < value->type->field_count; i++) {
		const struct field *field = &value->type->fields[i];
		struct value member = value_field(value, field);
		const bool has_room = !is_full(builder, nesting);

		if (!field->name && field->bits)
			continue;
		if (!field->name && field->type->kind == TYPE_STRUCT && !field->type->printer &&
		    has_room) {
			if (!add_fields(builder, &member, nesting, is_first))
				return false;
			continue;
		}
		add_punctuation(builder, *is_first ? "" : ", ");
		*is_first = false;
		if (!has_room)
			return add_punctuation(builder, "..."), false;
		if (field->name && !type_has_printer(value->type, PRINT_TUPLE)) {
			add_punctuation(builder, field->name);
			add_punctuation(builder, " = ");
		}
		/* The library's iterators and spans point to text that need not end in a zero. */
		if (field->type->kind == TYPE_TEXT_POINTER && field->name &&
		    is_library_member(field->name) && !nesting.in_union)
			add_address(builder, &member);
		else
			add_nested(builder, &member, nesting);
	}
	return true;
}

static void add_elements(struct capture_builder *builder, const struct value *value,
			 struct nesting nesting)
{
	const struct type *element = value->type->element;

	nesting.depth++;
	for (uint32_t i = 0; element->size && i < value->type->size / element->size; i++) {
		struct value item = { .type = element,
				      .place = place_plus(value->place, i * element->size) };

		add_punctuation(builder, i ? ", " : "");
		if (i == MAX_ELEMENTS || is_full(builder, nesting))
			return add_punctuation(builder, "...");
		add_nested(builder, &item, nesting);
	}
}

static void add_aggregate(struct capture_builder *builder, const struct value *value,
			  struct nesting nesting)
{
	const bool is_tuple = type_has_printer(value->type, PRINT_TUPLE);
	bool is_first = true;

	add_punctuation(builder, is_tuple ? "(" : "{");
	builder->scalars += !value->type->field_count && !value->type->element;
	if (type_has_fields(value->type))
		add_fields(builder, value, nesting, &is_first);
	else
		add_elements(builder, value, nesting);
	add_punctuation(builder, is_tuple ? ")" : "}");
}

static void add_complex(struct capture_builder *builder, const struct value *value)
{
	struct value half = { .type = value->type->element, .place = value->place };

	add_scalar(builder, &half, PART_FLOAT);
	half.place = place_plus(half.place, half.type->size);
	add_scalar(builder, &half, PART_FLOAT);
	vector_last(&builder->parts).is_signed = true;
	if (vector_last(&builder->parts).kind == PART_UNKNOWN)
		vector_last(&builder->parts).before = "+";
	add_punctuation(builder, "i");
}

static void add_text_in_place(struct capture_builder *builder, const struct value *value,
			      struct nesting nesting)
{
	const struct type *type = value->type;
	struct part part = { .kind = PART_TEXT };

	if (type->size)
		part.second = (struct operand){ .kind = OPERAND_CONSTANT, .constant = type->size };
	if (value->place.path.steps || !type->element) {
		add_text(builder, value->place, part);
		return;
	}
	if (type->size > 2 * WORD_SIZE) {
		add_aggregate(builder, value, nesting);
		return;
	}
	part.kind = PART_SHORT_TEXT;
	part.bits = 64;
	part.second = (struct operand){ 0 };
	if (type->size > WORD_SIZE)
		part.second = operand_at(&builder->operands, place_plus(value->place, WORD_SIZE),
					 type->size - WORD_SIZE, 0);
	if (type->size && place_piece(&value->place, MIN(type->size, WORD_SIZE)) &&
	    (type->size <= WORD_SIZE || part.second.kind)) {
		part.first =
			operand_at(&builder->operands, value->place, MIN(type->size, WORD_SIZE), 0);
		add_part(builder, part);
	} else {
		add_aggregate(builder, value, nesting);
	}
}

void add_nested(struct capture_builder *builder, const struct value *value, struct nesting nesting)
{
	static const uint8_t part_kinds[] = {
		[TYPE_WORD] = PART_WORD,   [TYPE_INTEGER] = PART_INTEGER, [TYPE_HEX] = PART_HEX,
		[TYPE_OCTAL] = PART_OCTAL, [TYPE_CHAR] = PART_CHAR,	  [TYPE_BOOL] = PART_BOOL,
		[TYPE_ENUM] = PART_ENUM,   [TYPE_FLOAT] = PART_FLOAT,
	};
	const enum type_kind kind = value->type->kind;

	if (kind == TYPE_NULL)
		return add_punctuation(builder, "NULL");
	if (!place_is_known(&value->place) && value->place.caveat) {
		operands_note(&builder->operands, value->place.caveat);
		return add_part(builder, (struct part){ .kind = PART_UNKNOWN });
	}
	if (nesting.in_union && type_is_pointer(value->type))
		return add_scalar(builder, value, PART_POINTER);
	if (value->type->printer && value->type->printer->kind != PRINT_TUPLE)
		return nesting.in_union ? add_punctuation(builder, "{...}") :
					  add_printer(builder, value, nesting);
	switch (kind) {
	case TYPE_UNKNOWN:
	case TYPE_VOID:
	case TYPE_ODD_FLOAT:
		operands_note(&builder->operands, odd_type_caveat);
		return add_part(builder, (struct part){ .kind = PART_UNKNOWN });
	case TYPE_TEXT_POINTER:
		return add_pointed_text(builder, value);
	case TYPE_POINTER:
	case TYPE_CODE_POINTER:
		return add_address(builder, value);
	case TYPE_TYPE_POINTER:
		return add_type_name(builder, value);
	case TYPE_REFERENCE:
	case TYPE_STRING_POINTER:
		return add_referent(builder, value, nesting);
	case TYPE_TEXT:
		return add_text_in_place(builder, value, nesting);
	case TYPE_COMPLEX:
		return add_complex(builder, value);
	case TYPE_STRUCT:
	case TYPE_UNION:
	case TYPE_ARRAY:
	case TYPE_VECTOR:
		return add_aggregate(builder, value, nesting);
	default:
		return add_scalar(builder, value, part_kinds[kind]);
	}
}

static void end_value(struct capture_builder *builder)
{
	if (builder->punctuation.count)
		add_step(builder, (struct part){ .kind = PART_NOTHING });
	assert(builder->parts.count > builder->first_part &&
	       builder->list.value_count < MAX_VALUES);
	vector_last(&builder->parts).ends_value = true;
	builder->list.value_count++;
	builder->scalars = 0;
	builder->whole = NULL;
	builder->first_part = builder->parts.count;
	builder->first_capture = builder->operands.captures.count;
}

void capture_add_label(struct capture_builder *builder, const char *text)
{
	if (builder->list.value_count == MAX_VALUES)
		return;
	add_punctuation(builder, text);
	end_value(builder);
}

void capture_add(struct capture_builder *builder, const struct value *value)
{
	if (builder->list.value_count >= MAX_VALUES - 1) {
		capture_add_label(builder, "...");
		return;
	}
	builder->whole = value;
	if (type_has_fields(value->type) || value->type->kind == TYPE_ARRAY ||
	    value->type->kind == TYPE_VECTOR)
		copy_at_once(builder, value);
	if (value->presence)
		add_if_present(builder, value);
	else
		add_nested(builder, value, (struct nesting){ 0 });
	end_value(builder);
}

void capture_make_optional(struct capture_builder *builder, const struct value *flags,
			   const uint64_t bits[2])
{
	builder->list.condition =
		operand_at(&builder->operands, flags->place, flags->type->size, 0);
	memcpy(builder->list.condition_bits, bits, sizeof(builder->list.condition_bits));
}

void capture_finish(struct capture_builder *builder, struct capture_list *captures,
		    struct value_template *list)
{
	/* Values without any capture would not be shown at all, so add an unused one. */
	if (builder->list.value_count && !builder->operands.captures.count)
		vector_push(&builder->operands.captures, (struct ftr_capture){ 0 });
	assert(builder->first_part == builder->parts.count && !builder->punctuation.count);
	captures->count = builder->operands.captures.count;
	captures->items = pool_copy(builder->types->pool, builder->operands.captures.items,
				    captures->count * sizeof(*captures->items));
	*list = builder->list;
	list->parts = pool_copy(builder->types->pool, builder->parts.items,
				builder->parts.count * sizeof(*list->parts));
	vector_deinit(&builder->operands.captures);
	vector_deinit(&builder->parts);
	vector_deinit(&builder->punctuation);
}
