/* The System V x86-64 psABI, section 3.2.3, and the Itanium C++ ABI's rule for classes. */
#include <sys/param.h>

#include "values/signature.h"

#define MOST_WORDS 2
#define MOST_DEPTH 32

/* Where two share a word, the later one here wins, except that x87 shares with no float. */
enum word_class {
	CLASS_NONE,
	CLASS_VECTOR_HIGH,
	CLASS_VECTOR,
	CLASS_X87,
	CLASS_X87_HIGH,
	CLASS_INTEGER,
	CLASS_MEMORY,
	CLASS_UNKNOWN,
};

struct classes {
	enum word_class words[MOST_WORDS];
};

static const char unclassified_caveat[] =
	"the debug information does not say how one of the types is passed; build with "
	"-fstandalone-debug (clang) or -femit-class-debug-always (gcc), or name a register, as in "
	"arg1%rsi";

static const uint8_t integer_sources[INTEGER_REGISTERS] = { SOURCE_RDI, SOURCE_RSI, SOURCE_RDX,
							    SOURCE_RCX, SOURCE_R8,  SOURCE_R9 };

static void merge(struct classes *classes, uint64_t offset, enum word_class class)
{
	enum word_class *word = &classes->words[MIN(offset / WORD_SIZE, MOST_WORDS - 1)];
	enum word_class higher = MAX(*word, class), lower = MIN(*word, class);
	bool is_x87 = higher == CLASS_X87 || higher == CLASS_X87_HIGH;

	*word = is_x87 && lower != CLASS_NONE && lower != higher ? CLASS_MEMORY : higher;
}

static void merge_scalar(struct classes *classes, const struct type *type, uint64_t offset,
			 enum word_class low, enum word_class high)
{
	merge(classes, offset, type->alignment && offset % type->alignment ? CLASS_MEMORY : low);
	if (type->size > WORD_SIZE)
		merge(classes, offset + WORD_SIZE, high);
}

static void classify_at(struct classes *classes, const struct type *type, uint64_t offset,
			unsigned depth)
{
	if (type->kind == TYPE_UNKNOWN || depth > MOST_DEPTH ||
	    (type->kind == TYPE_VECTOR && type->size < WORD_SIZE)) {
		merge(classes, offset, CLASS_UNKNOWN);
	} else if (type_is_integral(type) || type->kind == TYPE_STRING) {
		merge_scalar(classes, type, offset, CLASS_INTEGER, CLASS_INTEGER);
	} else if (type->kind == TYPE_FLOAT && type->size == X87_SIZE) {
		merge_scalar(classes, type, offset, CLASS_X87, CLASS_X87_HIGH);
	} else if (type->kind == TYPE_FLOAT || type->kind == TYPE_ODD_FLOAT ||
		   type->kind == TYPE_VECTOR) {
		merge_scalar(classes, type, offset, CLASS_VECTOR, CLASS_VECTOR_HIGH);
	} else if (type->element) {
		for (uint32_t at = 0; type->element->size && at < MIN(type->size, 2 * WORD_SIZE);
		     at += type->element->size)
			classify_at(classes, type->element, offset + at, depth + 1);
	}
	for (size_t i = 0; i < type->field_count && depth <= MOST_DEPTH; i++) {
		const struct field *field = &type->fields[i];
		uint64_t start = offset + field->offset;

		if (field->bits) {
			merge(classes, start, CLASS_INTEGER);
			merge(classes, start + (field->first_bit + field->bits - 1U) / 8,
			      CLASS_INTEGER);
		} else {
			classify_at(classes, field->type, start, depth + 1);
		}
	}
}

/* Whether these go in a register depends on the compiler's -m flags. */
static bool is_wide_vector(const struct type *type)
{
	for (unsigned depth = 0; depth < MOST_DEPTH && type->kind != TYPE_VECTOR; depth++) {
		const struct type *inner = type->field_count ? type->fields[0].type : type->element;

		if (!inner || inner->size != type->size)
			return false;
		type = inner;
	}
	return true;
}

static bool has_class(const struct classes *classes, enum word_class class)
{
	return classes->words[0] == class || classes->words[1] == class;
}

static struct classes classify(const struct type *type, enum abi_dialect dialect)
{
	static const struct classes unknown = { { CLASS_UNKNOWN } }, memory = { { CLASS_MEMORY } };
	struct classes classes = { 0 };
	bool is_scalar = type_is_integral(type) || type->kind == TYPE_FLOAT;

	if (type->kind == TYPE_UNKNOWN || type->passing == PASSED_SOMEHOW ||
	    (dialect == ABI_RUST && !is_scalar && type->kind != TYPE_STRING && type->size))
		return unknown;
	if (type->size > MOST_WORDS * WORD_SIZE)
		return is_wide_vector(type) ? unknown : memory;
	classify_at(&classes, type, 0, 0);
	if (has_class(&classes, CLASS_UNKNOWN))
		return unknown;
	if (has_class(&classes, CLASS_MEMORY) ||
	    (classes.words[1] == CLASS_X87_HIGH && classes.words[0] != CLASS_X87))
		return memory;
	if (classes.words[1] == CLASS_VECTOR_HIGH && classes.words[0] != CLASS_VECTOR)
		classes.words[1] = CLASS_VECTOR;
	/* A word of unnamed bit-fields looks empty in DWARF, and compilers differ over it. */
	if (type->size > 1 && type->alignment <= WORD_SIZE &&
	    (!classes.words[0] || (type->size > WORD_SIZE && !classes.words[1])))
		return unknown;
	return classes;
}

static unsigned count_class(const struct classes *classes, enum word_class class)
{
	return (classes->words[0] == class) + (classes->words[1] == class);
}

static struct place take_registers(const struct classes *classes, const uint8_t *integers,
				   struct argument_counts *counts)
{
	struct place place = { 0 };

	for (unsigned i = 0; i < MOST_WORDS; i++) {
		struct piece piece = { .start = (uint8_t)(i * WORD_SIZE), .size = WORD_SIZE };

		if (classes->words[i] == CLASS_INTEGER &&
		    counts->integer_registers < INTEGER_REGISTERS)
			piece.source = integers[counts->integer_registers++];
		else if (classes->words[i] == CLASS_VECTOR)
			piece.source = (uint8_t)(FTR_SOURCE_VECTOR + counts->vector_registers++);
		else if (classes->words[i] == CLASS_VECTOR_HIGH)
			piece.source =
				(uint8_t)(FTR_SOURCE_VECTOR_HIGH + counts->vector_registers - 1);
		else
			continue;
		place.pieces[place.piece_count++] = piece;
	}
	return place;
}

static struct place take_stack(struct argument_counts *counts, uint32_t size, uint32_t alignment)
{
	uint32_t offset = roundup(counts->stack, MAX(alignment, WORD_SIZE));

	counts->stack = offset + roundup(size, WORD_SIZE);
	return place_on_stack(offset);
}

struct place next_integer_place(struct argument_counts *counts)
{
	counts->integers++;
	if (counts->integer_registers < INTEGER_REGISTERS)
		return place_in_register(integer_sources[counts->integer_registers++]);
	return take_stack(counts, WORD_SIZE, WORD_SIZE);
}

struct place next_float_place(struct argument_counts *counts, unsigned size)
{
	counts->floats++;
	if (size != X87_SIZE && counts->vector_registers < VECTOR_REGISTERS)
		return place_in_register((uint8_t)(FTR_SOURCE_VECTOR + counts->vector_registers++));
	return take_stack(counts, size, size);
}

static bool place_parameter(struct parameter *parameter, struct argument_counts *counts,
			    enum abi_dialect dialect)
{
	const struct type *type = parameter->value.type;

	if (type->passing == PASSED_BY_REFERENCE) {
		parameter->is_indirect = true;
		parameter->value.place = place_behind(next_integer_place(counts));
		return true;
	}

	struct classes classes = classify(type, dialect);
	unsigned integers = count_class(&classes, CLASS_INTEGER);
	unsigned vectors = count_class(&classes, CLASS_VECTOR);
	bool is_x87 = has_class(&classes, CLASS_X87);
	bool fits = counts->integer_registers + integers <= INTEGER_REGISTERS &&
		    counts->vector_registers + vectors <= VECTOR_REGISTERS;

	if (has_class(&classes, CLASS_UNKNOWN) ||
	    (!fits && integers == 2 && dialect != ABI_STANDARD && !type_has_fields(type)))
		return false;
	if (fits && !is_x87 && !has_class(&classes, CLASS_MEMORY))
		parameter->value.place = take_registers(&classes, integer_sources, counts);
	else
		parameter->value.place = take_stack(counts, type->size, type->alignment);
	counts->integers += integers;
	counts->floats += vectors + is_x87;
	return true;
}

/* False if it cannot be told whether the caller passes a pointer for it. */
static bool place_result(struct signature *signature, enum abi_dialect dialect)
{
	static const uint8_t sources[INTEGER_REGISTERS] = { SOURCE_RAX, SOURCE_RDX };
	const struct type *type = signature->result.type;
	struct place *place = &signature->result.place;
	struct classes classes = classify(type, dialect);
	bool by_reference = type->passing == PASSED_BY_REFERENCE;

	if (type->kind == TYPE_VOID)
		return true;
	if (has_class(&classes, CLASS_UNKNOWN) && !by_reference) {
		*place = place_unknown(unclassified_caveat);
		return dialect == ABI_RUST && type->size && type->size <= WORD_SIZE;
	}
	if (type->kind == TYPE_COMPLEX && type->element->size == X87_SIZE) {
		*place = place_in_register(FTR_SOURCE_X87);
		place->caveat = "the imaginary part of a long double result is out of ftr's reach";
	} else if (by_reference || has_class(&classes, CLASS_MEMORY)) {
		signature->result_is_indirect = true;
		*place = place_behind(place_in_register(SOURCE_RAX));
	} else if (has_class(&classes, CLASS_X87)) {
		*place = place_in_register(FTR_SOURCE_X87);
	} else {
		*place = take_registers(&classes, sources, &(struct argument_counts){ 0 });
	}
	return true;
}

void signature_lay_out(struct signature *signature, enum abi_dialect dialect)
{
	bool is_sure = place_result(signature, dialect);

	if (signature->result_is_indirect)
		next_integer_place(&signature->end);
	vector_each(parameter, &signature->parameters) {
		parameter->before = signature->end;
		is_sure = is_sure && place_parameter(parameter, &signature->end, dialect);
		parameter->after = signature->end;
		signature->counted += is_sure;
		if (!is_sure)
			parameter->value.place = place_unknown(unclassified_caveat);
	}
	if (!is_sure)
		signature->uncounted = unclassified_caveat;
	signature->is_known = true;
}
