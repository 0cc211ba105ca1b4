/* How x86-64 passes values: the System V psABI, section 3.2.3. */
#include <sys/param.h>

#include "symbols/x86_64.h"
#include "values/abi/abi.h"

#define MAX_WORDS 2
#define MAX_DEPTH 32

/*
 * From the first of these versions on, LLVM keeps an __int128 whole. From the second on, it leaves
 * the spare register to later arguments.
 */
#define LLVM_KEEPS_WIDE_WHOLE 18
#define LLVM_KEEPS_TO_ABI 20

/*
 * If two classes share a word, the later one in this list wins, except that x87 shares with no
 * float.
 */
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
	enum word_class words[MAX_WORDS];
	bool has_atomic;
};

static void merge(struct classes *classes, uint64_t offset, enum word_class class)
{
	enum word_class *word = &classes->words[MIN(offset / WORD_SIZE, MAX_WORDS - 1)];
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
	classes->has_atomic |= type->is_atomic;
	if (type->kind == TYPE_UNKNOWN || depth > MAX_DEPTH ||
	    (type->kind == TYPE_VECTOR && type->size < WORD_SIZE)) {
		merge(classes, offset, CLASS_UNKNOWN);
	} else if (type_is_integral(type)) {
		merge_scalar(classes, type, offset, CLASS_INTEGER, CLASS_INTEGER);
	} else if (type->kind == TYPE_FLOAT && type->size == LONG_DOUBLE_SIZE) {
		merge_scalar(classes, type, offset, CLASS_X87, CLASS_X87_HIGH);
	} else if (type->kind == TYPE_FLOAT || type->kind == TYPE_ODD_FLOAT ||
		   type->kind == TYPE_VECTOR) {
		merge_scalar(classes, type, offset, CLASS_VECTOR, CLASS_VECTOR_HIGH);
	} else if (type->element) {
		for (uint32_t at = 0; type->element->size && at < MIN(type->size, 2 * WORD_SIZE);
		     at += type->element->size)
			classify_at(classes, type->element, offset + at, depth + 1);
	}
	for (size_t i = 0; i < type->field_count && depth <= MAX_DEPTH; i++) {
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

/* Whether such a vector goes in a register depends on the compiler's -m flags. */
static bool is_wide_vector(const struct type *type)
{
	for (unsigned depth = 0; depth < MAX_DEPTH && type->kind != TYPE_VECTOR; depth++) {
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

static struct classes classify(const struct type *type, struct dialect dialect)
{
	static const struct classes unknown = { .words = { CLASS_UNKNOWN } },
				    memory = { .words = { CLASS_MEMORY } };
	struct classes classes = { 0 };

	if (type_is_unclassified(type))
		return unknown;
	if (type->size > MAX_WORDS * WORD_SIZE)
		return is_wide_vector(type) ? unknown : memory;
	classify_at(&classes, type, 0, 0);
	if (has_class(&classes, CLASS_UNKNOWN))
		return unknown;
	/* clang passes no aggregate in registers that is atomic, or has an atomic part. */
	if (has_class(&classes, CLASS_MEMORY) ||
	    (dialect.llvm && classes.has_atomic && !type_is_scalar(type)) ||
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

	for (unsigned i = 0; i < MAX_WORDS; i++) {
		struct piece piece = { .start = (uint8_t)(i * WORD_SIZE), .size = WORD_SIZE };

		if (classes->words[i] == CLASS_INTEGER)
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

/* Places an __int128 that has no room in registers. */
static struct place place_as_old_llvm(struct argument_counts *counts, unsigned version)
{
	const bool has_register = counts->integer_registers < abi_x86_64.integer_count;
	struct place place = { 0 };

	counts->is_miscounted |= has_register;
	counts->integer_registers = abi_x86_64.integer_count;
	if (version >= LLVM_KEEPS_WIDE_WHOLE)
		return next_stack_place(counts, 2 * WORD_SIZE, 2 * WORD_SIZE);
	if (!has_register)
		return next_stack_place(counts, 2 * WORD_SIZE, WORD_SIZE);
	place_add_piece(&place, 0, WORD_SIZE, abi_x86_64.integers[abi_x86_64.integer_count - 1]);
	place_add_piece(&place, WORD_SIZE, WORD_SIZE, SOURCE_STACK);
	place.pieces[1].constant = counts->stack;
	counts->stack += WORD_SIZE;
	return place;
}

static bool place_parameter(struct parameter *parameter, struct argument_counts *counts,
			    struct dialect dialect)
{
	const struct type *type = parameter->value.type;
	struct classes classes = classify(type, dialect);
	unsigned integers = count_class(&classes, CLASS_INTEGER);
	unsigned vectors = count_class(&classes, CLASS_VECTOR);
	bool is_x87 = has_class(&classes, CLASS_X87);
	bool fits = counts->integer_registers + integers <= abi_x86_64.integer_count &&
		    counts->vector_registers + vectors <= VECTOR_REGISTERS;

	bool is_wide = type_is_integral(type) && integers == 2 && !type->is_bit_precise;

	/* A struct that clang wrongly believes to fit is split between registers and the stack. */
	if (has_class(&classes, CLASS_UNKNOWN) ||
	    (!fits && counts->is_miscounted && integers + vectors == 2 && !is_wide))
		return false;
	counts->is_miscounted |= dialect.llvm && type->is_atomic && type_is_scalar(type);
	if (fits && !is_x87 && !has_class(&classes, CLASS_MEMORY))
		parameter->value.place = take_registers(&classes, abi_x86_64.integers, counts);
	else if (is_wide && dialect.llvm && dialect.llvm < LLVM_KEEPS_TO_ABI)
		parameter->value.place = place_as_old_llvm(counts, dialect.llvm);
	else
		parameter->value.place = next_stack_place(counts, type->size, type->alignment);
	counts->integers += integers;
	counts->floats += vectors + is_x87;
	return true;
}

/* Returns false if it is not known whether the caller passes a pointer for the result. */
static bool place_result(struct signature *signature, struct dialect dialect)
{
	static const uint8_t sources[MAX_WORDS] = { REGISTER_RAX, REGISTER_RDX };
	const struct type *type = signature->result.type;
	struct place *place = &signature->result.place;
	struct classes classes = classify(type, dialect);
	bool by_reference = type->passing == PASSED_BY_REFERENCE;

	if (has_class(&classes, CLASS_UNKNOWN) && !by_reference) {
		*place = place_unknown(unclassified_caveat);
		return false;
	}
	if (type->kind == TYPE_COMPLEX && type->element->size == LONG_DOUBLE_SIZE) {
		*place = place_in_register(FTR_SOURCE_X87);
		place->caveat = "the imaginary part of a long double result is out of ftr's reach";
	} else if (by_reference || has_class(&classes, CLASS_MEMORY)) {
		signature->result_is_indirect = true;
		signature->end.integers = signature->end.integer_registers = 1;
		*place = place_behind(place_in_register(REGISTER_RAX));
	} else if (has_class(&classes, CLASS_X87)) {
		*place = place_in_register(FTR_SOURCE_X87);
	} else {
		*place = take_registers(&classes, sources, &(struct argument_counts){ 0 });
	}
	return true;
}

enum {
	REGISTER_RCX = 1,
	REGISTER_RSI = 6,
	REGISTER_RDI,
	REGISTER_R8,
	REGISTER_R9,
};

/* Compilers leave the arguments where they are for mcount, with few exceptions. */
static void read_prologue(struct prologue *prologue, struct decoder *decoder, struct code code,
			  const struct hook_use *use)
{
	for (struct instruction instruction; decode_next(decoder, &code, &instruction);) {
		if (instruction.kind != INSTRUCTION_CALL)
			prologue->clobbered |= instruction.writes;
		else if (calls_hook(&instruction, use))
			return;
		else
			break;
	}
	prologue->clobbered = UINT64_MAX;
}

const struct abi abi_x86_64 = {
	.integers = { REGISTER_RDI, REGISTER_RSI, REGISTER_RDX, REGISTER_RCX, REGISTER_R8, REGISTER_R9 },
	.integer_count = 6,
	.result_address = REGISTER_RDI,
	.long_double_result = FTR_SOURCE_X87,
	.second_result = REGISTER_RDX,
	.extends_small_integers = true,
	.bit_precise_alignment = WORD_SIZE,
	.long_double_bits = 80,
	.copies_large_structs = true,
	.place_result = place_result,
	.place_parameter = place_parameter,
	.names = { "rax", "rcx", "rdx", [REGISTER_RSI] = "rsi", "rdi", "r8", "r9", "r10", "r11" },
	.vector_name = "xmm",
	.bad_place = "the places are rdi, rsi, rdx, rcx, r8 to r11, rax, xmm0 to xmm7 and stack+N",
	.bad_float = "a float has 32, 64 or 80 bits",
	.dwarf_integers = { 5, 4, 1, 2, 8, 9 },
	.dwarf_first_vector = 17,
	.above_entry_stack_pointer = WORD_SIZE,
	.above_frame_pointer = 2 * WORD_SIZE,
	.no_prologue = {
		.caveat = "the prologue changes an argument's register before it calls mcount; build with -pg -mfentry",
		.stack_source = FTR_SOURCE_RETURN_SLOT,
		.stack_offset = WORD_SIZE,
	},
	.read_prologue = read_prologue,
};
