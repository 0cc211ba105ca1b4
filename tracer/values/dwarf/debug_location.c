#include "values/dwarf/debug_location.h"

#include "symbols/dies.h"
#include "values/abi/abi.h"

#define NO_SOURCE (-1)
#define MAX_DEPTH 64
#define ENOUGH_PARAMETERS 1000

struct expression {
	Dwarf_Op *steps;
	size_t count;
	bool is_for_entry; /* a location for the whole function assumes that its frame is set up */
};

static const struct location missing = { .status = LOCATION_MISSING };
static const struct location later = { .status = LOCATION_LATER };

/* Only a register that passes arguments can hold one at the entry. */
static int source_of(uint64_t number)
{
	if (number - ABI.dwarf_first_vector < VECTOR_REGISTERS)
		return (int)(FTR_SOURCE_VECTOR + number - ABI.dwarf_first_vector);
	for (size_t i = 0; i < ABI.integer_count; i++)
		if (number == ABI.dwarf_integers[i])
			return ABI.integers[i];
	return NO_SOURCE;
}

static int register_named(const Dwarf_Op *step, unsigned first)
{
	if (step->atom == DW_OP_regx && first == DW_OP_reg0)
		return source_of(step->number);
	return step->atom >= first && step->atom < first + 32 ? source_of(step->atom - first) :
								NO_SOURCE;
}

static bool is_constant(const Dwarf_Op *steps, size_t count, uint64_t *value)
{
	bool is_literal = steps->atom >= DW_OP_lit0 && steps->atom <= DW_OP_lit31;

	*value = is_literal ? (uint64_t)steps->atom - DW_OP_lit0 : steps->number;
	return count == 2 && steps[1].atom == DW_OP_stack_value &&
	       (is_literal || (steps->atom >= DW_OP_const1u && steps->atom <= DW_OP_consts));
}

static void add_piece(struct place *place, uint64_t start, uint64_t size, int source)
{
	if (source != NO_SOURCE && start <= UINT8_MAX)
		place_add_piece(place, (unsigned)start, (unsigned)size, (uint8_t)source);
}

static struct location found_at(struct place place)
{
	return place_is_known(&place) ?
		       (struct location){ .status = LOCATION_FOUND, .place = place } :
		       later;
}

static struct location constant_of(uint64_t value, const struct type *type)
{
	struct piece piece = { .size = WORD_SIZE, .source = SOURCE_CONSTANT, .constant = value };

	if (type->size > WORD_SIZE || (!type_is_integral(type) && type->kind != TYPE_FLOAT))
		return missing;
	return (struct location){ .status = LOCATION_CONSTANT,
				  .indirection = INDIRECTION_NONE,
				  .place = { .pieces = { piece }, .piece_count = 1 } };
}

static struct location from_pieces(const struct expression *expression)
{
	struct place place = { 0 };
	uint64_t start = 0;

	for (size_t i = 0, first = 0; i < expression->count; i++) {
		const Dwarf_Op *step = &expression->steps[i];

		if (step->atom == DW_OP_bit_piece)
			break;
		if (step->atom != DW_OP_piece)
			continue;
		if (i == first + 1)
			add_piece(&place, start, step->number,
				  register_named(step - 1, DW_OP_reg0));
		start += step->number;
		first = i + 1;
	}
	return found_at(place);
}

static struct location on_stack(int64_t offset)
{
	return offset >= 0 && offset <= INT32_MAX ? found_at(place_on_stack((uint32_t)offset)) :
						    later;
}

static struct location above(uint8_t base, int64_t offset)
{
	return (struct location){ .status = LOCATION_LATER,
				  .above_base = (uint64_t)offset,
				  .base = base };
}

static struct location from_frame(struct debug_function *function, int64_t offset)
{
	const struct machine *machine = own_machine();
	Dwarf_Attribute attribute;
	Dwarf_Op *base;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(&function->die, DW_AT_frame_base, &attribute), &base,
			      &count) ||
	    count != 1 || offset < 0)
		return later;
	if (base->atom == DW_OP_call_frame_cfa)
		return on_stack(offset);
	if (base->atom == DW_OP_reg0 + machine->dwarf_stack_pointer)
		return above(machine->stack_pointer, offset);
	if (base->atom != DW_OP_reg0 + machine->dwarf_frame_pointer)
		return later;
	return ABI.above_frame_pointer ? on_stack(offset - ABI.above_frame_pointer) :
					 above(machine->frame_pointer, offset);
}

static struct location interpret(struct debug_function *function,
				 const struct expression *expression, const struct type *type)
{
	const Dwarf_Op *first = expression->steps, *last = first + expression->count - 1;
	int base = register_named(first, DW_OP_breg0);
	struct place place = { 0 };

	if (last->atom == DW_OP_piece)
		return from_pieces(expression);
	/* LLVM describes a bool as its register with the other bits masked off. */
	if (last->atom == DW_OP_stack_value && type->kind == TYPE_BOOL && base != NO_SOURCE &&
	    !first->number && (last[-1].atom == DW_OP_and || last[-1].atom == DW_OP_convert))
		return found_at(place_in_register((uint8_t)base));
	if (expression->count > 1)
		return last->atom == DW_OP_deref ? later : missing;
	if (first->atom == DW_OP_fbreg)
		return from_frame(function, (int64_t)first->number);
	if (first->atom == DW_OP_breg0 + own_machine()->dwarf_stack_pointer &&
	    expression->is_for_entry)
		return on_stack((int64_t)first->number - ABI.above_entry_stack_pointer);
	if (base != NO_SOURCE)
		return found_at(place_plus(place_behind(place_in_register((uint8_t)base)),
					   (int64_t)first->number));
	if (first->atom < DW_OP_reg0 || first->atom > DW_OP_regx)
		return missing;
	add_piece(&place, 0, type->size ?: WORD_SIZE, register_named(first, DW_OP_reg0));
	return found_at(place);
}

static enum indirection indirection_of(const struct expression *expression)
{
	const Dwarf_Op *last = &expression->steps[expression->count - 1];

	if (last->atom == DW_OP_deref ||
	    (expression->count == 1 && register_named(last, DW_OP_breg0) != NO_SOURCE))
		return INDIRECTION_POINTER;
	if (last->atom == DW_OP_piece ||
	    (expression->count == 1 && last->atom >= DW_OP_reg0 && last->atom <= DW_OP_bregx))
		return INDIRECTION_NONE;
	return INDIRECTION_UNKNOWN;
}

static struct location from_constant(Dwarf_Attribute *attribute, const struct type *type)
{
	Dwarf_Block block;
	Dwarf_Word value = 0;

	if (dwarf_formblock(attribute, &block))
		return dwarf_formudata(attribute, &value) ? missing : constant_of(value, type);
	if (block.length > sizeof(value))
		return missing;
	memcpy(&value, block.data, block.length);
	return constant_of(value, type);
}

struct location locate_parameter(struct debug_function *function, Dwarf_Die *parameter,
				 const struct type *type, bool is_llvm)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	struct expression expression;
	bool has_any = false;
	uint64_t value;

	if (dwarf_attr(parameter, DW_AT_const_value, &attribute))
		return from_constant(&attribute, type);
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return missing;
	/* The first range may be empty, if the parameter is changed before any instruction runs. */
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&attribute, next, &base, &start, &end, &expression.steps,
					&expression.count)) > 0;) {
		has_any = true;
		expression.is_for_entry = start - function->entry <= function->entry_padding;
		if (!expression.is_for_entry && (start > function->entry || end <= function->entry))
			continue;
		if (!expression.count)
			return missing;
		/*
		 * LLVM leaves out empty ranges, so its constant may be one that the function
		 * assigned.
		 */
		if (is_constant(expression.steps, expression.count, &value))
			return is_llvm ? missing : constant_of(value, type);

		struct location location = interpret(function, &expression, type);

		location.is_for_entry = expression.is_for_entry;
		location.indirection = indirection_of(&expression);
		return location;
	}
	return has_any && is_llvm ? later : missing;
}

struct parameter_counts {
	unsigned in_frame;
	bool has_others; /* some parameters are in registers, in pieces, or constant */
};

static void count_parameter(struct parameter_counts *counts, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *steps;
	size_t count;

	counts->has_others |= dwarf_hasattr(parameter, DW_AT_const_value);
	if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    dwarf_getlocations(&attribute, 0, &base, &start, &end, &steps, &count) <= 0 || !count)
		return;

	const unsigned last = steps[count - 1].atom;

	counts->in_frame += last == DW_OP_fbreg;
	counts->has_others |= (last >= DW_OP_reg0 && last <= DW_OP_reg31) || last == DW_OP_regx ||
			      last == DW_OP_piece || last == DW_OP_stack_value;
}

static void count_parameters(struct parameter_counts *counts, Dwarf_Die *scope, unsigned depth)
{
	die_each_child(child, scope) {
		int tag = dwarf_tag(child);

		if (counts->has_others || counts->in_frame >= ENOUGH_PARAMETERS)
			return;
		if (tag == DW_TAG_formal_parameter)
			count_parameter(counts, child);
		else if (depth < MAX_DEPTH &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag_is_class(tag)))
			count_parameters(counts, child, depth + 1);
	}
}

bool is_unoptimised_unit(Dwarf_Die *unit)
{
	struct parameter_counts counts = { 0 };

	count_parameters(&counts, unit, 0);
	return counts.in_frame && !counts.has_others;
}
