#include <sys/param.h>

#include "values/library_types.h"
#include "values/side_parts.h"

/* These limit what is shown of a struct or an array; the rest is "...". */
#define MAX_SCALARS 16
#define MAX_ELEMENTS 8
#define MAX_NESTING 8
/* Each variant of a choice has its own scalars, so these limit them all together. */
#define MAX_PARTS 512
#define MAX_CAPTURES 32

#define LONGEST_TYPE_NAME 512

/* This much of a struct in memory is copied by one capture. */
#define LONGEST_COPY 128

static const char odd_type_caveat[] =
	"ftr cannot show a value of this type; ask for its bits, as in arg1/x or fparg1/x";

static const char unstored_caveat[] =
	"gcc need not store a field that the function never reads; build with -O0, or "
	"ask for the field, as in arg1->name";
static const char width_caveat[] =
	"clang does not give the width of a _BitInt, so one that is not small is unknown; ask for "
	"its bits, as in arg1/x";

void punctuate(struct side *side, const char *text)
{
	put_bytes(&side->punctuation, text, strlen(text));
}

size_t add_step(struct side *side, struct part part)
{
	if (side->punctuation.count) {
		vector_push(&side->punctuation, '\0');
		part.before = pool_copy(side->types->pool, side->punctuation.items,
					side->punctuation.count);
		side->punctuation.count = 0;
	}
	vector_push(&side->parts, part);
	return side->parts.count - 1;
}

void add_part(struct side *side, struct part part)
{
	if (!part.first.kind)
		part.look = LOOK_UNKNOWN;
	side->scalars++;
	add_step(side, part);
}

void end_skip(struct side *side, size_t step)
{
	if (side->punctuation.count)
		add_step(side, (struct part){ .look = LOOK_NOTHING });
	side->parts.items[step].skipped = (uint32_t)(side->parts.count - 1 - step);
}

bool is_full(const struct side *side, struct nesting nesting)
{
	return side->scalars >= MAX_SCALARS || nesting.depth > MAX_NESTING ||
	       side->parts.count - side->first_part >= MAX_PARTS ||
	       side->operands.captures.count - side->first_capture >= MAX_CAPTURES;
}

struct operand scalar_operand(struct side *side, struct place place, unsigned size, uint8_t flags)
{
	const uint32_t offset = (uint32_t)place.path.offsets[0];

	if (side->whole->is_partly_stored && place.path.steps == 1 &&
	    (offset >= 64 || !(side->whole->stored >> offset & ((1U << size) - 1))))
		place = place_unknown(unstored_caveat);
	return operand_at(&side->operands, place, size, flags);
}

struct part scalar_part(struct side *side, const struct value *value, enum look look, uint8_t flags)
{
	const struct type *type = value->type;
	unsigned size = value->bits ? (value->first_bit + value->bits + 7U) / 8 : type->size;
	const struct piece *piece = place_piece(&value->place, size);
	struct part part = { .look = look,
			     .is_signed = type->is_signed,
			     .first_bit = value->first_bit,
			     .bits = value->bits ?: (uint8_t)(8 * MIN(size, 2 * WORD_SIZE)),
			     .constants = type->constants };

	if (piece && piece->is_bit)
		part.bits = 1;
	if (size && size <= WORD_SIZE) {
		part.first = scalar_operand(side, value->place, size, flags);
	} else if (size == 2 * WORD_SIZE && !value->bits) {
		part.look = look == LOOK_FLOAT ? LOOK_LONG_DOUBLE : LOOK_WIDE_INTEGER;
		part.second = operand_at(&side->operands, place_plus(value->place, WORD_SIZE),
					 WORD_SIZE, 0);
		if (part.second.kind)
			part.first = scalar_operand(side, value->place, WORD_SIZE, 0);
	} else {
		operands_note(&side->operands, odd_type_caveat);
	}
	return part;
}

static void add_scalar(struct side *side, const struct value *value, enum look look)
{
	struct part part = scalar_part(side, value, look, 0);

	if (value->type->is_bit_precise && !value->bits) {
		part.look = LOOK_WIDE_INTEGER;
		part.bits = value->type->width ?: part.bits;
		/* A narrower _BitInt would have had a smaller size. */
		if (!value->type->width) {
			part.least_bits =
				value->type->size == 1 ? 1 + part.is_signed : part.bits / 2 + 1;
			operands_note(&side->operands, width_caveat);
		}
	}
	add_part(side, part);
}

void add_address(struct side *side, const struct value *value)
{
	const bool is_code = value->type->kind == TYPE_CODE_POINTER;
	struct part part = scalar_part(side, value, is_code ? LOOK_CODE : LOOK_POINTER,
				       is_code ? FTR_CAPTURE_CODE : FTR_CAPTURE_DATA);

	if (part.first.kind >= OPERAND_PLAIN)
		part.second = (struct operand){
			.kind = OPERAND_PLAIN,
			.capture = part.first.capture,
			.offset = WORD_SIZE + (part.first.steps ? sizeof(struct ftr_memory) : 0),
			.size = is_code ? sizeof(ftr_address) : sizeof(ftr_file_page),
		};
	add_part(side, part);
}

void add_text(struct side *side, struct place place, struct part part)
{
	/* One byte more than is shown tells whether there is more. */
	uint64_t size = side->string_limit + 1;

	if (part.second.kind == OPERAND_CONSTANT)
		size = MAX(MIN(size, part.second.constant), 1);
	part.first = operand_for_text(&side->operands, place, (unsigned)size,
				      part.look == LOOK_TEXT ? FTR_CAPTURE_TEXT : 0);
	add_part(side, part);
}

static void add_pointed_text(struct side *side, const struct value *value)
{
	struct part part = { .look = value->is_buffer ? LOOK_BYTES : LOOK_TEXT };
	const struct piece *piece = place_piece(&value->place, WORD_SIZE);

	if (value->length)
		part.second = operand_at(&side->operands, value->length->place,
					 value->length->type->size, 0);
	if (value->factor)
		part.factor = operand_at(&side->operands, value->factor->place,
					 value->factor->type->size, 0);
	if ((value->length && !part.second.kind) || (value->factor && !part.factor.kind) ||
	    (piece && piece->source == SOURCE_CONSTANT))
		add_scalar(side, value, LOOK_POINTER);
	else
		add_text(side, place_behind(value->place), part);
}

/* The name comes after the pointer to the virtual table. */
static void add_type_name(struct side *side, const struct value *value)
{
	const struct place name = place_behind(place_plus(place_behind(value->place), WORD_SIZE));

	add_part(side,
		 (struct part){ .look = LOOK_TYPE_NAME,
				.first = operand_for_text(&side->operands, name, LONGEST_TYPE_NAME,
							  FTR_CAPTURE_TEXT) });
}

void copy_at_once(struct side *side, const struct value *value)
{
	if (value->place.path.steps && value->type->size)
		operand_at(&side->operands, value->place, MIN(value->type->size, LONGEST_COPY), 0);
}

/*
 * Bases and anonymous structs merge with the struct that holds them. Returns false once the
 * remaining fields have been left out.
 */
static bool add_fields(struct side *side, const struct value *value, struct nesting nesting,
		       bool *is_first)
{
	nesting.in_union |= value->type->kind == TYPE_UNION;
	nesting.depth++;
	for (size_t i = 0; i < value->type->field_count; i++) {
		const struct field *field = &value->type->fields[i];
		struct value member = value_field(value, field);
		const bool has_room = !is_full(side, nesting);

		if (!field->name && field->bits)
			continue;
		if (!field->name && field->type->kind == TYPE_STRUCT && !field->type->view &&
		    has_room) {
			if (!add_fields(side, &member, nesting, is_first))
				return false;
			continue;
		}
		punctuate(side, *is_first ? "" : ", ");
		*is_first = false;
		if (!has_room)
			return punctuate(side, "..."), false;
		if (field->name && !type_has_view(value->type, VIEW_TUPLE)) {
			punctuate(side, field->name);
			punctuate(side, " = ");
		}
		/* The library's iterators and spans point to text that need not end in a zero. */
		if (field->type->kind == TYPE_TEXT_POINTER && field->name &&
		    is_library_member(field->name) && !nesting.in_union)
			add_address(side, &member);
		else
			add_nested(side, &member, nesting);
	}
	return true;
}

static void add_elements(struct side *side, const struct value *value, struct nesting nesting)
{
	const struct type *element = value->type->element;

	nesting.depth++;
	for (uint32_t i = 0; element->size && i < value->type->size / element->size; i++) {
		struct value item = { .type = element,
				      .place = place_plus(value->place, i * element->size) };

		punctuate(side, i ? ", " : "");
		if (i == MAX_ELEMENTS || is_full(side, nesting))
			return punctuate(side, "...");
		add_nested(side, &item, nesting);
	}
}

static void add_aggregate(struct side *side, const struct value *value, struct nesting nesting)
{
	const bool is_tuple = type_has_view(value->type, VIEW_TUPLE);
	bool is_first = true;

	punctuate(side, is_tuple ? "(" : "{");
	side->scalars += !value->type->field_count && !value->type->element;
	if (type_has_fields(value->type))
		add_fields(side, value, nesting, &is_first);
	else
		add_elements(side, value, nesting);
	punctuate(side, is_tuple ? ")" : "}");
}

static void add_complex(struct side *side, const struct value *value)
{
	struct value half = { .type = value->type->element, .place = value->place };

	add_scalar(side, &half, LOOK_FLOAT);
	half.place = place_plus(half.place, half.type->size);
	add_scalar(side, &half, LOOK_FLOAT);
	vector_last(&side->parts).is_signed = true;
	if (vector_last(&side->parts).look == LOOK_UNKNOWN)
		vector_last(&side->parts).before = "+";
	punctuate(side, "i");
}

static void add_text_in_place(struct side *side, const struct value *value, struct nesting nesting)
{
	const struct type *type = value->type;
	struct part part = { .look = LOOK_TEXT };

	if (type->size)
		part.second = (struct operand){ .kind = OPERAND_CONSTANT, .constant = type->size };
	if (value->place.path.steps || !type->element) {
		add_text(side, value->place, part);
		return;
	}
	if (type->size > 2 * WORD_SIZE) {
		add_aggregate(side, value, nesting);
		return;
	}
	part.look = LOOK_SHORT_TEXT;
	part.bits = 64;
	part.second = (struct operand){ 0 };
	if (type->size > WORD_SIZE)
		part.second = operand_at(&side->operands, place_plus(value->place, WORD_SIZE),
					 type->size - WORD_SIZE, 0);
	if (type->size && place_piece(&value->place, MIN(type->size, WORD_SIZE)) &&
	    (type->size <= WORD_SIZE || part.second.kind)) {
		part.first =
			operand_at(&side->operands, value->place, MIN(type->size, WORD_SIZE), 0);
		add_part(side, part);
	} else {
		add_aggregate(side, value, nesting);
	}
}

void add_nested(struct side *side, const struct value *value, struct nesting nesting)
{
	static const uint8_t looks[] = {
		[TYPE_WORD] = LOOK_WORD,   [TYPE_INTEGER] = LOOK_INTEGER, [TYPE_HEX] = LOOK_HEX,
		[TYPE_OCTAL] = LOOK_OCTAL, [TYPE_CHAR] = LOOK_CHAR,	  [TYPE_BOOL] = LOOK_BOOL,
		[TYPE_ENUM] = LOOK_ENUM,   [TYPE_FLOAT] = LOOK_FLOAT,
	};
	const enum type_kind kind = value->type->kind;

	if (kind == TYPE_NULL)
		return punctuate(side, "NULL");
	if (!place_is_known(&value->place) && value->place.caveat) {
		operands_note(&side->operands, value->place.caveat);
		return add_part(side, (struct part){ .look = LOOK_UNKNOWN });
	}
	if (nesting.in_union && type_is_pointer(value->type))
		return add_scalar(side, value, LOOK_POINTER);
	if (value->type->view && value->type->view->kind != VIEW_TUPLE)
		return nesting.in_union ? punctuate(side, "{...}") : add_view(side, value, nesting);
	switch (kind) {
	case TYPE_UNKNOWN:
	case TYPE_VOID:
	case TYPE_ODD_FLOAT:
		operands_note(&side->operands, odd_type_caveat);
		return add_part(side, (struct part){ .look = LOOK_UNKNOWN });
	case TYPE_TEXT_POINTER:
		return add_pointed_text(side, value);
	case TYPE_POINTER:
	case TYPE_CODE_POINTER:
		return add_address(side, value);
	case TYPE_TYPE_POINTER:
		return add_type_name(side, value);
	case TYPE_REFERENCE:
	case TYPE_STRING_POINTER:
		return add_referent(side, value, nesting);
	case TYPE_TEXT:
		return add_text_in_place(side, value, nesting);
	case TYPE_COMPLEX:
		return add_complex(side, value);
	case TYPE_STRUCT:
	case TYPE_UNION:
	case TYPE_ARRAY:
	case TYPE_VECTOR:
		return add_aggregate(side, value, nesting);
	default:
		return add_scalar(side, value, looks[kind]);
	}
}

static void end_value(struct side *side)
{
	if (side->punctuation.count)
		add_step(side, (struct part){ .look = LOOK_NOTHING });
	vector_last(&side->parts).ends_value = true;
	side->list.value_count++;
	side->scalars = 0;
	side->whole = NULL;
	side->first_part = side->parts.count;
	side->first_capture = side->operands.captures.count;
}

void side_add_text(struct side *side, const char *text)
{
	if (side->list.value_count == MAX_VALUES)
		return;
	punctuate(side, text);
	end_value(side);
}

void side_add(struct side *side, const struct value *value)
{
	if (side->list.value_count >= MAX_VALUES - 1) {
		side_add_text(side, "...");
		return;
	}
	side->whole = value;
	if (type_has_fields(value->type) || value->type->kind == TYPE_ARRAY ||
	    value->type->kind == TYPE_VECTOR)
		copy_at_once(side, value);
	if (value->presence)
		add_if_present(side, value);
	else
		add_nested(side, value, (struct nesting){ 0 });
	end_value(side);
}

void side_make_optional(struct side *side, const struct value *flags, const uint64_t bits[2])
{
	side->list.condition = operand_at(&side->operands, flags->place, flags->type->size, 0);
	memcpy(side->list.condition_bits, bits, sizeof(side->list.condition_bits));
}

void side_finish(struct side *side, struct capture_list *captures, struct shown_value_list *list)
{
	/* Values without any capture would not be shown at all, so add an unused one. */
	if (side->list.value_count && !side->operands.captures.count)
		vector_push(&side->operands.captures, (struct ftr_capture){ 0 });
	captures->count = side->operands.captures.count;
	captures->items = pool_copy(side->types->pool, side->operands.captures.items,
				    captures->count * sizeof(*captures->items));
	*list = side->list;
	list->parts = pool_copy(side->types->pool, side->parts.items,
				side->parts.count * sizeof(*list->parts));
	vector_deinit(&side->operands.captures);
	vector_deinit(&side->parts);
	vector_deinit(&side->punctuation);
}
