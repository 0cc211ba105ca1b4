#include "prologue.h"

#include "arch.h"

/*
 * The limit is in instructions. It is large because arguments are moved and spilled before the hook
 * is called.
 */
#define MAX_PROLOGUE_LENGTH 512
#define SP 31
#define FP 29
#define LR 30

#define PACIASP 0xd503233f
#define PACIBSP 0xd503237f
#define PACIA_LR_SP 0xdac103fe
#define PACIB_LR_SP 0xdac107fe
#define PACM 0xd50324ff
#define PACIASPPC 0xdac1a3fe
#define PACIBSPPC 0xdac1a7fe
#define PUSH_LR_ON_X18 0xf800865e
#define BTI_C 0xd503245f

typedef uint32_t instruction;

/* Stack addresses are depths: bytes below the stack pointer at entry. */
struct prologue {
	int64_t depth, record_depth;
	/*
	 * The scratch register that was set last: to a constant, or to a depth for a probing loop.
	 */
	unsigned scratch;
	int64_t scratch_value;
	uint32_t key;
};

static unsigned field(instruction word, unsigned shift, unsigned bits)
{
	return word >> shift & ((1U << bits) - 1);
}

static int64_t signed_field(instruction word, unsigned shift, unsigned bits)
{
	return (int32_t)(word << (32 - shift - bits)) >> (32 - bits);
}

static unsigned destination(instruction word)
{
	return field(word, 0, 5);
}

static unsigned base(instruction word)
{
	return field(word, 5, 5);
}

/* add or sub of 64 bits, with an immediate. */
static bool adds_immediate(instruction word, unsigned from)
{
	return (word & 0xbf800000) == 0x91000000 && base(word) == from;
}

static int64_t addend(instruction word)
{
	int64_t size = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);

	return field(word, 30, 1) ? -size : size;
}

static bool sets_frame_pointer(instruction word)
{
	return adds_immediate(word, SP) && destination(word) == FP;
}

/* stp x29, x30, with or without writing back. */
static bool stores_record(instruction word)
{
	return (word & 0xff407fff) == (0xa9000000 | LR << 10 | SP << 5 | FP);
}

/* What a function can end with: a branch, a call that never returns, a trap or zeroes. */
static bool may_end_function(instruction word)
{
	return (word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000 ||
	       (word & 0xffe0001f) == 0xd4200000 || word < 0x10000;
}

static bool is_call(instruction word)
{
	return (word & 0xfc000000) == 0x94000000;
}

static uint32_t key_of(instruction word)
{
	if (word == PACIASP || word == PACIA_LR_SP)
		return 1 << FRAME_KEY_A_BIT;
	return word == PACIBSP || word == PACIB_LR_SP ? 1 << FRAME_KEY_B_BIT : 0;
}

static int64_t vector_length(void)
{
	register int64_t x0 __asm__("x0");

	__asm__ volatile(".inst 0x04bf5020 /* rdvl x0, #1 */" : "=r"(x0));
	return x0;
}

/* How far a store that writes back to sp moves it; or 0. */
static int64_t push_size(instruction word)
{
	bool is_vector = field(word, 26, 1);

	if (base(word) != SP)
		return 0;
	if ((word & 0x3bc00000) == 0x29800000)
		return -signed_field(word, 15, 7) * (4 << (field(word, 30, 2) >> !is_vector));
	return (word & 0x3b600c00) == 0x38000c00 ? -signed_field(word, 12, 9) : 0;
}

static void track_scratch(struct prologue *prologue, instruction word)
{
	unsigned shift = 16 * field(word, 21, 2);
	uint64_t piece = (uint64_t)field(word, 5, 16) << shift;

	if ((word & 0x7f800000) == 0x52800000) { /* movz */
		prologue->scratch = destination(word);
		prologue->scratch_value = (int64_t)piece;
	} else if ((word & 0x7f800000) == 0x72800000 && destination(word) == prologue->scratch) {
		prologue->scratch_value |= (int64_t)piece; /* movk */
	} else if (adds_immediate(word, SP)) {
		prologue->scratch = destination(word);
		prologue->scratch_value = prologue->depth - addend(word);
	} else if (adds_immediate(word, prologue->scratch) && destination(word) == base(word)) {
		prologue->scratch_value -= addend(word);
	} else if (destination(word) == prologue->scratch) {
		prologue->scratch = SP;
	}
}

/*
 * Returns false for an instruction that moves sp, or guards the return address, in an unknown way.
 */
static bool follow(struct prologue *prologue, instruction word)
{
	bool knows_operand = field(word, 16, 5) == prologue->scratch && prologue->scratch != SP;

	if (word == PACM || word == PACIASPPC || word == PACIBSPPC || word == PUSH_LR_ON_X18)
		return false;
	prologue->key |= key_of(word);
	if (adds_immediate(word, SP) && destination(word) == SP) {
		prologue->depth -= addend(word);
	} else if ((word & 0xffe0ffff) == 0xcb2063ff) { /* sub sp, sp, xN */
		prologue->depth += prologue->scratch_value;
		return knows_operand;
	} else if ((word & 0xffe0ffff) == 0xeb2063ff) { /* cmp sp, xN, which ends a probing loop */
		prologue->depth = prologue->scratch_value;
		return knows_operand;
	} else if ((word & 0xfffff81f) == 0x043f501f) { /* addvl sp, sp, #N */
		prologue->depth -= signed_field(word, 5, 6) * vector_length();
	} else if (field(word, 27, 1) && !field(word, 25, 1)) { /* a load or a store */
		prologue->depth += push_size(word);
		if (stores_record(word))
			prologue->record_depth =
				prologue->depth -
				(push_size(word) ? 0 : 8 * signed_field(word, 15, 7));
	} else {
		track_scratch(prologue, word);
	}
	return true;
}

static const instruction *find_frame_setup(const instruction *call, const instruction *limit)
{
	for (const instruction *at = call; at-- > limit;) {
		if (sets_frame_pointer(*at))
			return at;
		if (stores_record(*at) || (may_end_function(*at) && !is_call(*at)))
			break;
	}
	return NULL;
}

/* The start that is found may include padding, which does no harm. */
static const instruction *find_start(const instruction *setup, const instruction *limit)
{
	for (const instruction *at = setup; at > limit; at--)
		if (*at == BTI_C || may_end_function(at[-1]))
			return at;
	return NULL;
}

bool prologue_read(uintptr_t hook, uintptr_t code_start, uint32_t *frame)
{
	const instruction *call = (const instruction *)hook - 1;
	const instruction *limit = hook - code_start > MAX_PROLOGUE_LENGTH * sizeof(instruction) ?
					   (const instruction *)hook - MAX_PROLOGUE_LENGTH :
					   (const instruction *)code_start;
	const instruction *setup = find_frame_setup(call, limit);
	const instruction *at = setup ? find_start(setup, limit) : NULL;
	struct prologue prologue = { .scratch = SP };

	if (!at)
		return false;
	for (; at < setup; at++)
		if (!follow(&prologue, *at))
			return false;

	int64_t size = prologue.record_depth - 2 * (int64_t)sizeof(uintptr_t);

	if (prologue.record_depth != prologue.depth - addend(*setup) ||
	    size != (size & FRAME_SIZE_MASK))
		return false;
	*frame = (uint32_t)size | prologue.key;
	return true;
}
