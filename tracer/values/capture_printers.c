/* Shows values through their types' printers, and follows references. */
#include <sys/param.h>

#include "values/capture_internal.h"
#include "values/dwarf/library_types.h"

#define MAX_REFERENCES 2

static void add_string(struct capture_builder *builder, const struct value *value)
{
	const struct printer *printer = value->type->printer;
	const struct value data = value_field(value, &printer->first);
	const struct value length = value_field(value, &printer->second);
	struct part part = { .kind = PART_BYTES,
			     .first_bit = length.first_bit,
			     .null_is_empty = true };

	part.second = operand_at(&builder->operands, length.place, length.type->size, 0);
	if (!part.second.kind)
		return add_part(builder, part);
	if (printer->kind == PRINT_TEXT)
		return add_text(builder, place_behind(data.place), part);
	part.first = operand_for_text(&builder->operands, data.place, data.type->size, 0);
	add_part(builder, part);
}

static void add_size(struct capture_builder *builder, const struct value *value)
{
	const struct printer *printer = value->type->printer;
	const struct value first = value_field(value, &printer->first);
	struct part part =
		scalar_part(builder, &first, printer->unit ? PART_DISTANCE : PART_INTEGER, 0);

	if (printer->unit) {
		part.factor.constant = printer->unit;
		part.second = scalar_operand(builder, value_field(value, &printer->second).place,
					     WORD_SIZE, 0);
		if (!part.second.kind)
			part.first = part.second;
	}
	if (printer->kind == PRINT_BIT_COUNT) {
		part.kind = PART_BIT_DISTANCE;
		part.factor =
			operand_at(&builder->operands, value_field(value, &printer->third).place,
				   printer->third.type->size, 0);
	}
	add_punctuation(builder, "{");
	add_punctuation(builder, printer->label);
	add_punctuation(builder, " = ");
	add_part(builder, part);
	add_punctuation(builder, "}");
}

static void add_variant(struct capture_builder *builder, const struct value *value,
			const struct variant *variant, struct nesting nesting)
{
	const struct type *type = variant->payload.type;

	add_punctuation(builder, variant->name ?: "");
	if (!type || (variant->name && !type->field_count))
		return;
	if (variant->name && !type_has_printer(type, PRINT_TUPLE))
		add_punctuation(builder, " ");

	const struct value payload = value_field(value, &variant->payload);

	add_nested(builder, &payload, nesting);
}

static void add_choice(struct capture_builder *builder, const struct value *value,
		       struct nesting nesting)
{
	const struct printer *printer = value->type->printer;
	const struct variant *otherwise = NULL;
	const size_t before = builder->scalars;
	size_t max_scalars = before + 1;
	AUTO_FREE VECTOR(size_t) exits = { 0 };
	struct part test = { 0 };

	if (printer->first.type) {
		const struct value tag = value_field(value, &printer->first);

		test = scalar_part(builder, &tag, PART_IF_READ, 0);
		if (!test.first.kind)
			return add_part(builder, test);
		vector_push(&exits, add_step(builder, test));
		test.kind = PART_IF_EQUAL;
	}
	for (const struct variant *variant = printer->variants;
	     variant < printer->variants + printer->variant_count; variant++) {
		if (variant->is_impossible)
			continue;
		if (variant->is_default) {
			otherwise = variant;
			continue;
		}
		test.second.constant = variant->tag;

		const size_t step = add_step(builder, test);

		add_variant(builder, value, variant, nesting);
		vector_push(&exits, add_step(builder, (struct part){ .kind = PART_SKIP }));
		end_skip(builder, step);
		max_scalars = MAX(max_scalars, builder->scalars);
		builder->scalars = before;
	}
	if (otherwise)
		add_variant(builder, value, otherwise, nesting);
	else
		add_punctuation(builder, "?");
	vector_each(step, &exits)
		end_skip(builder, *step);
	add_step(builder, (struct part){ .kind = PART_NOTHING });
	builder->scalars = MAX(max_scalars, builder->scalars);
}

void add_printer(struct capture_builder *builder, const struct value *value, struct nesting nesting)
{
	const struct printer *printer = value->type->printer;

	if (printer->kind == PRINT_MEMBER) {
		const struct value member = value_field(value, &printer->first);

		add_nested(builder, &member, nesting);
	} else if (printer->kind == PRINT_CHOICE) {
		add_choice(builder, value, nesting);
	} else if (printer->kind == PRINT_SIZE || printer->kind == PRINT_BIT_COUNT) {
		add_size(builder, value);
	} else {
		add_string(builder, value);
	}
}

void add_referent(struct capture_builder *builder, const struct value *value,
		  struct nesting nesting)
{
	const struct value referent = {
		.type = read_pointee(builder->types, value->type),
		.place = place_behind(value->place),
	};

	if (++nesting.references > MAX_REFERENCES || !place_is_known(&referent.place) ||
	    is_opaque(referent.type))
		return add_address(builder, value);
	copy_at_once(builder, &referent);

	const struct part test = { .kind = PART_IF_READ,
				   .shows_address = true,
				   .first = operand_at(&builder->operands, referent.place, 1, 0) };

	if (!test.first.kind)
		return add_part(builder, test);

	const size_t step = add_step(builder, test);

	add_nested(builder, &referent, nesting);
	end_skip(builder, step);
	add_step(builder, (struct part){ .kind = PART_NOTHING });
}

/*
 * A Fortran argument that is absent is shown as NULL, like an absent one that is passed by address.
 */
void add_if_present(struct capture_builder *builder, const struct value *value)
{
	struct part test = scalar_part(builder, value->presence, PART_IF_EQUAL, 0);

	if (!test.first.kind)
		return add_part(builder, test);

	const size_t step = add_step(builder, test);

	add_punctuation(builder, "NULL");

	const size_t exit = add_step(builder, (struct part){ .kind = PART_SKIP });

	end_skip(builder, step);
	add_nested(builder, value, (struct nesting){ 0 });
	end_skip(builder, exit);
	add_step(builder, (struct part){ .kind = PART_NOTHING });
}
