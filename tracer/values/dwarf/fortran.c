#include "values/dwarf/fortran.h"

#include "symbols/dies.h"

static const struct type pointer_type = SCALAR_TYPE(TYPE_POINTER, WORD_SIZE);
static const struct type text_type = SCALAR_TYPE(TYPE_TEXT_POINTER, WORD_SIZE);
static const struct type character_type = SCALAR_TYPE(TYPE_CHAR, 1);
static const struct type unknown_type = { .kind = TYPE_UNKNOWN, .passing = PASSING_UNKNOWN };

static int declared_tag(Dwarf_Die *parameter)
{
	Dwarf_Die type;

	return die_follow(parameter, DW_AT_type, &type) && !dwarf_peel_type(&type, &type) ?
		       dwarf_tag(&type) :
		       0;
}

/*
 * The hidden parameter _NAME or .NAME, which holds a string's length, or whether a value is
 * present.
 */
static const struct value *companion_of(struct evidence *evidence, size_t index)
{
	const char *own = die_name(&evidence->declarations.items[index]);

	for (size_t i = index + 1; i < evidence->declarations.count; i++) {
		const char *name = die_name(&evidence->declarations.items[i]);

		if ((*name == '_' || *name == '.') && !strcmp(name + 1, own))
			return &evidence->signature->parameters.items[i].value;
	}
	return NULL;
}

static const struct type *reference_to(struct type_reader *types, const struct type *type)
{
	return copy_type(types,
			 (struct type)SCALAR_TYPE(TYPE_REFERENCE, WORD_SIZE, .referent = type));
}

static void adapt(struct evidence *evidence, struct type_reader *types, size_t index)
{
	struct value *value = &evidence->signature->parameters.items[index].value;
	struct location *location = &evidence->locations.items[index];
	const int tag = declared_tag(&evidence->declarations.items[index]);
	const struct value *companion = companion_of(evidence, index);
	const bool is_direct = location->indirection == INDIRECTION_NONE;

	if (tag == DW_TAG_array_type) {
		value->type = &pointer_type;
	} else if (tag == DW_TAG_string_type && is_direct) {
		value->type = value->type->size == 1 ? &character_type : &unknown_type;
	} else if (tag == DW_TAG_string_type && !value->type->size) {
		*value = (struct value){ .type = companion ? &text_type : &pointer_type,
					 .length = companion,
					 .is_buffer = true };
	} else if (is_direct) {
		value->presence =
			companion && companion->type->kind == TYPE_BOOL ? companion : NULL;
	} else if (location->indirection == INDIRECTION_POINTER || tag == DW_TAG_string_type) {
		value->type = reference_to(types, value->type);
	} else if (!type_is_integral(value->type) || value->type->size > WORD_SIZE) {
		value->type = &unknown_type;
	} else if (!evidence->signature->parameters.items[index].is_hidden) {
		/*
		 * The parameter takes one general register, whether that holds the value or its
		 * address.
		 */
		evidence->signature->parameters.items[index].is_unused = true;
	}
	if (location->indirection != INDIRECTION_POINTER || location->status != LOCATION_FOUND)
		return;
	location->place = place_of_address(location->place);
	if (!place_is_known(&location->place))
		location->status = LOCATION_LATER;
}

void adapt_fortran_parameters(struct evidence *evidence, struct type_reader *types)
{
	for (size_t i = 0; i < evidence->declarations.count; i++) {
		/* No name in the source can begin with either of these. */
		const char first = *die_name(&evidence->declarations.items[i]);

		evidence->signature->parameters.items[i].is_hidden = first == '_' || first == '.';
		adapt(evidence, types, i);
	}
}
