/* Shows values through their types' printers, and follows references. */
#include <sys/param.h>

#include "values/library_types.h"
#include "values/side_parts.h"

#define MAX_REFERENCES 2

static void add_string(struct side *side, const struct value *value)
{
	const struct view *view = value->type->view;
	const struct value data = value_field(value, &view->first);
	const struct value length = value_field(value, &view->second);
	struct part part = { .look = LOOK_BYTES,
			     .first_bit = length.first_bit,
			     .null_is_empty = true };

	part.second = operand_at(&side->operands, length.place, length.type->size, 0);
	if (!part.second.kind)
		return add_part(side, part);
	if (view->kind == VIEW_TEXT)
		return add_text(side, place_behind(data.place), part);
	part.first = operand_for_text(&side->operands, data.place, data.type->size, 0);
	add_part(side, part);
}

static void add_size(struct side *side, const struct value *value)
{
	const struct view *view = value->type->view;
	const struct value first = value_field(value, &view->first);
	struct part part = scalar_part(side, &first, view->unit ? LOOK_DISTANCE : LOOK_INTEGER, 0);

	if (view->unit) {
		part.factor.constant = view->unit;
		part.second =
			scalar_operand(side, value_field(value, &view->second).place, WORD_SIZE, 0);
		if (!part.second.kind)
			part.first = part.second;
	}
	if (view->kind == VIEW_BIT_COUNT) {
		part.look = LOOK_BIT_DISTANCE;
		part.factor = operand_at(&side->operands, value_field(value, &view->third).place,
					 view->third.type->size, 0);
	}
	punctuate(side, "{");
	punctuate(side, view->label);
	punctuate(side, " = ");
	add_part(side, part);
	punctuate(side, "}");
}

static void add_variant(struct side *side, const struct value *value, const struct variant *variant,
			struct nesting nesting)
{
	const struct type *type = variant->payload.type;

	punctuate(side, variant->name ?: "");
	if (!type || (variant->name && !type->field_count))
		return;
	if (variant->name && !type_has_view(type, VIEW_TUPLE))
		punctuate(side, " ");

	const struct value payload = value_field(value, &variant->payload);

	add_nested(side, &payload, nesting);
}

static void add_choice(struct side *side, const struct value *value, struct nesting nesting)
{
	const struct view *view = value->type->view;
	const struct variant *otherwise = NULL;
	const size_t before = side->scalars;
	size_t most = before + 1;
	AUTO_FREE VECTOR(size_t) exits = { 0 };
	struct part test = { 0 };

	if (view->first.type) {
		const struct value tag = value_field(value, &view->first);

		test = scalar_part(side, &tag, LOOK_IF_READ, 0);
		if (!test.first.kind)
			return add_part(side, test);
		vector_push(&exits, add_step(side, test));
		test.look = LOOK_IF_EQUAL;
	}
	for (const struct variant *variant = view->variants;
	     variant < view->variants + view->variant_count; variant++) {
		if (variant->is_impossible)
			continue;
		if (variant->is_default) {
			otherwise = variant;
			continue;
		}
		test.second.constant = variant->tag;

		const size_t step = add_step(side, test);

		add_variant(side, value, variant, nesting);
		vector_push(&exits, add_step(side, (struct part){ .look = LOOK_SKIP }));
		end_skip(side, step);
		most = MAX(most, side->scalars);
		side->scalars = before;
	}
	if (otherwise)
		add_variant(side, value, otherwise, nesting);
	else
		punctuate(side, "?");
	vector_each(step, &exits)
		end_skip(side, *step);
	add_step(side, (struct part){ .look = LOOK_NOTHING });
	side->scalars = MAX(most, side->scalars);
}

void add_view(struct side *side, const struct value *value, struct nesting nesting)
{
	const struct view *view = value->type->view;

	if (view->kind == VIEW_MEMBER) {
		const struct value member = value_field(value, &view->first);

		add_nested(side, &member, nesting);
	} else if (view->kind == VIEW_CHOICE) {
		add_choice(side, value, nesting);
	} else if (view->kind == VIEW_SIZE || view->kind == VIEW_BIT_COUNT) {
		add_size(side, value);
	} else {
		add_string(side, value);
	}
}

void add_referent(struct side *side, const struct value *value, struct nesting nesting)
{
	const struct value referent = {
		.type = read_pointee(side->types, value->type),
		.place = place_behind(value->place),
	};

	if (++nesting.references > MAX_REFERENCES || !place_is_known(&referent.place) ||
	    is_opaque(referent.type))
		return add_address(side, value);
	copy_at_once(side, &referent);

	const struct part test = { .look = LOOK_IF_READ,
				   .shows_address = true,
				   .first = operand_at(&side->operands, referent.place, 1, 0) };

	if (!test.first.kind)
		return add_part(side, test);

	const size_t step = add_step(side, test);

	add_nested(side, &referent, nesting);
	end_skip(side, step);
	add_step(side, (struct part){ .look = LOOK_NOTHING });
}

/*
 * A Fortran argument that is absent is shown as NULL, like an absent one that is passed by address.
 */
void add_if_present(struct side *side, const struct value *value)
{
	struct part test = scalar_part(side, value->presence, LOOK_IF_EQUAL, 0);

	if (!test.first.kind)
		return add_part(side, test);

	const size_t step = add_step(side, test);

	punctuate(side, "NULL");

	const size_t exit = add_step(side, (struct part){ .look = LOOK_SKIP });

	end_skip(side, step);
	add_nested(side, value, (struct nesting){ 0 });
	end_skip(side, exit);
	add_step(side, (struct part){ .look = LOOK_NOTHING });
}
