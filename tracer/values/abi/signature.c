#include "values/abi/signature.h"

#include <sys/param.h>

#include "values/abi/abi.h"
#include "values/abi/rust_passing.h"

struct place next_stack_place(struct argument_counts *counts, uint32_t size, uint32_t alignment)
{
	uint32_t offset = roundup(counts->stack, MAX(alignment, WORD_SIZE));

	counts->stack = offset + roundup(size, WORD_SIZE);
	return place_on_stack(offset);
}

struct place next_scalar_place(struct argument_counts *counts, enum type_kind kind, unsigned size)
{
	const struct type type = SCALAR_TYPE(kind, size);
	struct parameter parameter = { .value.type = &type };

	ABI.place_parameter(&parameter, counts, STANDARD_DIALECT);
	return parameter.value.place;
}

void place_by_address(struct parameter *parameter, struct argument_counts *counts)
{
	parameter->is_indirect = true;
	parameter->value.place = place_behind(next_scalar_place(counts, TYPE_POINTER, WORD_SIZE));
}

static bool place_parameter(struct parameter *parameter, struct argument_counts *counts,
			    struct dialect dialect)
{
	parameter->is_indirect = false;
	parameter->value.member = NULL;
	if (dialect.rust)
		return rust_place_parameter(parameter, counts, dialect);
	if (parameter->value.type->passing != PASSED_BY_REFERENCE)
		return ABI.place_parameter(parameter, counts, dialect);
	place_by_address(parameter, counts);
	return true;
}

void signature_lay_out(struct signature *signature, struct dialect dialect)
{
	*signature = (struct signature){ .is_variadic = signature->is_variadic,
					 .unlisted_registers = signature->unlisted_registers,
					 .parameters = signature->parameters,
					 .result.type = signature->result.type,
					 .last_needs = signature->last_needs };

	bool is_sure = signature->result.type->kind == TYPE_VOID ||
		       (dialect.rust ? rust_place_result : ABI.place_result)(signature, dialect);

	for (unsigned i = 0; i < signature->unlisted_registers; i++)
		next_scalar_place(&signature->end, TYPE_WORD, WORD_SIZE);
	vector_each(parameter, &signature->parameters) {
		parameter->before = signature->end;
		is_sure = is_sure && place_parameter(parameter, &signature->end, dialect);
		parameter->after = signature->end;
		signature->counted += is_sure;
		if (!is_sure)
			parameter->value.place = place_unknown(unclassified_caveat);
		if (parameter->is_unused)
			parameter->value.place = place_unknown(unused_caveat);
	}
	if (!is_sure)
		signature->uncounted = unclassified_caveat;
	signature->is_known = true;
}

bool type_is_unclassified(const struct type *type)
{
	return type->kind == TYPE_UNKNOWN || type->passing == PASSING_UNKNOWN;
}
