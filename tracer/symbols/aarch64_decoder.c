/* The groups and fields are those of the Arm Architecture Reference Manual's A64 encoding index. */
#include "symbols/aarch64.h"

#define PAGE_BITS 12
#define ALL_VECTORS 0xffffffff00000000

/* Where the four register fields lie. */
enum field {
	RD = 0,
	RN = 5,
	RA = 10,
	RM = 16,
};

struct decoding {
	uint32_t word;
	struct instruction *instruction;
	const struct register_values *known;
	uint32_t changes; /* the general registers that the instruction may write */
};

static uint32_t bits(const struct decoding *decoding, unsigned lowest, unsigned count)
{
	return decoding->word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(const struct decoding *decoding, unsigned lowest, unsigned count)
{
	int64_t sign = 1LL << (count - 1);

	return (bits(decoding, lowest, count) ^ sign) - sign;
}

static bool matches(const struct decoding *decoding, uint32_t mask, uint32_t value)
{
	return (decoding->word & mask) == value;
}

static uint8_t number(const struct decoding *decoding, enum field field)
{
	return (uint8_t)bits(decoding, field, 5);
}

/* The register's bit. There is none for 31, which is the stack pointer or zero. */
static uint32_t general(const struct decoding *decoding, enum field field)
{
	return 1U << number(decoding, field) & ~(1U << REGISTER_SP);
}

static uint64_t vector(const struct decoding *decoding, enum field field)
{
	return 1ULL << number(decoding, field) << FIRST_VECTOR_BIT;
}

static void read_general(struct decoding *decoding, enum field field)
{
	decoding->instruction->uses |= general(decoding, field);
	decoding->instruction->reads |= general(decoding, field);
}

static void write_general(struct decoding *decoding, enum field field)
{
	decoding->instruction->overwrites |= general(decoding, field);
	decoding->changes |= general(decoding, field);
}

/* For the rare groups, where any field may name a register. */
static void touch_everything(struct decoding *decoding)
{
	uint32_t named = general(decoding, RD) | general(decoding, RN) | general(decoding, RA) |
			 general(decoding, RM);

	decoding->instruction->kind = INSTRUCTION_SPECIAL;
	decoding->instruction->uses |= named;
	decoding->instruction->writes |= ALL_VECTORS;
	decoding->changes |= named;
}

static uint64_t relative(const struct decoding *decoding, unsigned lowest, unsigned count)
{
	return decoding->instruction->address +
	       (uint64_t)signed_bits(decoding, lowest, count) * A64_SIZE;
}

/* The address in the base register plus the offset, or 0 if that register's value is unknown. */
static uint64_t known_address(const struct decoding *decoding, int64_t offset)
{
	return decoding->known->addresses & general(decoding, RN) ?
		       decoding->known->values[number(decoding, RN)] + (uint64_t)offset :
		       0;
}

static void decode_address(struct decoding *decoding)
{
	struct instruction *instruction = decoding->instruction;
	uint64_t offset = (uint64_t)signed_bits(decoding, 5, 19) << 2 | bits(decoding, 29, 2);

	instruction->kind = bits(decoding, 31, 1) ? INSTRUCTION_PAGE : INSTRUCTION_ADDRESS;
	if (instruction->kind == INSTRUCTION_PAGE)
		instruction->constant = ((instruction->address >> PAGE_BITS) + offset) << PAGE_BITS;
	else
		instruction->memory = instruction->address + offset;
}

static void decode_immediate(struct decoding *decoding)
{
	struct instruction *instruction = decoding->instruction;
	unsigned group = bits(decoding, 23, 3), operation = bits(decoding, 29, 2);
	bool is_move = group == 5;

	/* A comparison's destination is the zero register. */
	if (number(decoding, RD) != REGISTER_SP || !(operation & 1))
		instruction->operand = number(decoding, RD);
	write_general(decoding, RD);
	if (group < 2)
		decode_address(decoding);
	else if (!is_move)
		read_general(decoding, RN);
	/* movk and bfm keep some bits, which may be rubbish. */
	if (is_move ? operation == 3 : group == 6 && operation == 1)
		instruction->uses |= general(decoding, RD);
	if (group == 7) /* extr, and pointer authentication relative to the instruction */
		operation ? touch_everything(decoding) : read_general(decoding, RM);
	if (matches(decoding, 0xffc00000, 0x91000000)) /* add */
		instruction->memory = known_address(decoding, bits(decoding, 10, 12));
	if (instruction->memory)
		instruction->kind = INSTRUCTION_ADDRESS;
}

static void decode_register(struct decoding *decoding)
{
	bool compares = matches(decoding, 0x1fe00000, 0x1a400000); /* ccmp */
	bool has_one_source = matches(decoding, 0x5fe00000, 0x5ac00000);

	read_general(decoding, RN);
	if (!has_one_source && !(compares && bits(decoding, 11, 1)))
		read_general(decoding, RM);
	if (matches(decoding, 0x1f000000, 0x1b000000)) /* madd */
		read_general(decoding, RA);
	if (has_one_source && number(decoding, RM)) { /* pointer authentication */
		touch_everything(decoding);
	} else if (!compares) {
		write_general(decoding, RD);
		if (general(decoding, RD))
			decoding->instruction->operand = number(decoding, RD);
	}
	if (matches(decoding, 0xffe0ffe0, 0xaa0003e0))
		decoding->instruction->kind = INSTRUCTION_COPY;
}

static void decode_vector(struct decoding *decoding)
{
	struct instruction *instruction = decoding->instruction;
	bool converts = matches(decoding, 0x5f20fc00, 0x1e200000) ||
			matches(decoding, 0x5f200000, 0x1e000000);
	bool copies = matches(decoding, 0xbfe08400, 0x0e000400);
	/* scvtf, ucvtf and fmov; dup and ins */
	bool from_general = converts ? 0x8c >> bits(decoding, 16, 3) & 1 :
				       copies && 0x0a >> bits(decoding, 11, 4) & 1;
	/* The other conversions; smov and umov */
	bool to_general = converts ? !from_general : copies && 0xa0 >> bits(decoding, 11, 4) & 1;
	bool is_scalar = matches(decoding, 0x5e000000, 0x1e000000);
	bool compares = matches(decoding, 0x5f203c00, 0x1e202000) ||
			matches(decoding, 0x5f200c00, 0x1e200400);
	bool is_constant = matches(decoding, 0x5f201c00, 0x1e201000) ||
			   matches(decoding, 0x9ff80400, 0x0f000400);

	if (from_general)
		read_general(decoding, RN);
	else if (!is_constant)
		instruction->reads |= vector(decoding, RN);
	if (is_scalar && !converts && (bits(decoding, 24, 1) || bits(decoding, 11, 1)))
		instruction->reads |= vector(decoding, RM);
	if (to_general)
		write_general(decoding, RD);
	else if (!compares)
		instruction->writes |= vector(decoding, RD);
}

/* Notes the register that a load writes, or that a store reads. */
static void transfer(struct decoding *decoding, enum field field, bool loads)
{
	struct instruction *instruction = decoding->instruction;

	if (bits(decoding, 26, 1))
		*(loads ? &instruction->writes : &instruction->reads) |= vector(decoding, field);
	else if (loads)
		write_general(decoding, field);
	else
		read_general(decoding, field);
	if (field == RD && !bits(decoding, 26, 1) && general(decoding, RD))
		instruction->operand = number(decoding, RD);
	if (!loads)
		instruction->kind = INSTRUCTION_STORE;
}

/* The mode is 1 to move the base afterwards, and 3 to move it first. */
static void address_by(struct decoding *decoding, int64_t offset, unsigned mode)
{
	struct instruction *instruction = decoding->instruction;

	read_general(decoding, RN);
	instruction->base = number(decoding, RN);
	instruction->displacement = mode == 1 ? 0 : (int32_t)offset;
	if (mode & 1)
		decoding->changes |= general(decoding, RN);
	else if (!instruction->indexed)
		instruction->memory = known_address(decoding, offset);
	if (mode & 1 && instruction->base == REGISTER_SP)
		instruction->kind =
			instruction->kind == INSTRUCTION_STORE ? INSTRUCTION_PUSH : INSTRUCTION_POP;
}

static void decode_single(struct decoding *decoding)
{
	unsigned size = bits(decoding, 30, 2), operation = bits(decoding, 22, 2);
	bool is_vector = bits(decoding, 26, 1);

	if (is_vector || size != 3 || operation != 2) /* not a prefetch */
		transfer(decoding, RD, is_vector ? operation & 1 : operation);
	if (!is_vector && size == 3 && operation == 1)
		decoding->instruction->kind = INSTRUCTION_LOAD;
	if (bits(decoding, 24, 1)) {
		address_by(decoding,
			   bits(decoding, 10, 12) << (is_vector && operation & 2 ? 4 : size), 0);
	} else if (!bits(decoding, 21, 1)) {
		address_by(decoding, signed_bits(decoding, 12, 9), bits(decoding, 10, 2));
	} else {
		read_general(decoding, RM);
		decoding->instruction->indexed = true;
		decoding->instruction->constant = known_address(decoding, 0);
		address_by(decoding, 0, 0);
	}
}

static void decode_pair(struct decoding *decoding)
{
	unsigned size = 2 + (bits(decoding, 26, 1) ? bits(decoding, 30, 2) : bits(decoding, 31, 1));

	transfer(decoding, RD, bits(decoding, 22, 1));
	transfer(decoding, RA, bits(decoding, 22, 1));
	address_by(decoding, signed_bits(decoding, 15, 7) * (1 << size), bits(decoding, 23, 2));
}

static void decode_memory(struct decoding *decoding)
{
	if (matches(decoding, 0x3b000000, 0x18000000)) { /* a literal */
		decoding->instruction->memory = relative(decoding, 5, 19);
		if (!matches(decoding, 0xff000000, 0xd8000000)) /* not a prefetch */
			transfer(decoding, RD, true);
		if (matches(decoding, 0xff000000, 0x58000000))
			decoding->instruction->kind = INSTRUCTION_LOAD;
	} else if (matches(decoding, 0x38000000, 0x28000000)) {
		decode_pair(decoding);
	} else if (matches(decoding, 0x38000000, 0x38000000) &&
		   (!matches(decoding, 0x01200000, 0x00200000) || bits(decoding, 10, 2) == 2)) {
		decode_single(decoding);
	} else if (matches(decoding, 0xbe000000, 0x0c000000)) { /* ld1 to ld4, st1 to st4 */
		decoding->instruction->writes |= bits(decoding, 22, 1) ? ALL_VECTORS : 0;
		if (bits(decoding, 23, 1))
			read_general(decoding, RM);
		address_by(decoding, 0, bits(decoding, 23, 1));
	} else if (matches(decoding, 0x3fbf7c00, 0x089f7c00)) { /* ldar, stlr */
		transfer(decoding, RD, bits(decoding, 22, 1));
		address_by(decoding, 0, 0);
	} else {
		touch_everything(decoding);
	}
}

static enum instruction_kind kind_of_hint(unsigned hint)
{
	switch (hint) {
	case HINT_NOP:
		return INSTRUCTION_NOP;
	case HINT_XPACLRI:
		return INSTRUCTION_STRIP;
	case HINT_PACIASP:
	case HINT_PACIBSP:
		return INSTRUCTION_SIGN;
	case HINT_BTI:
	case HINT_BTI_C:
	case HINT_BTI_J:
	case HINT_BTI_JC:
		return INSTRUCTION_ENDBR;
	default:
		return INSTRUCTION_SPECIAL;
	}
}

static void decode_system(struct decoding *decoding)
{
	if (matches(decoding, 0xfffff01f, A64_HINT(0)))
		decoding->instruction->kind = kind_of_hint(bits(decoding, 5, 7));
	else if (bits(decoding, 21, 1)) /* mrs */
		write_general(decoding, RD);
	else
		read_general(decoding, RD);
}

static bool decode_indirect(struct decoding *decoding)
{
	static const uint8_t kinds[] = { INSTRUCTION_JUMP, INSTRUCTION_CALL, INSTRUCTION_RETURN };
	struct instruction *instruction = decoding->instruction;
	unsigned operation = bits(decoding, 21, 3);

	if (operation >= COUNT_OF(kinds))
		return false;
	instruction->kind = kinds[operation];
	read_general(decoding, RN);
	/* This form authenticates the address first. */
	if (bits(decoding, 11, 1)) {
		read_general(decoding, RD);
		return true;
	}
	instruction->operand = number(decoding, RN);
	instruction->constant = known_address(decoding, 0);
	if (decoding->known->loaded & general(decoding, RN))
		instruction->memory = decoding->known->values[instruction->operand];
	return true;
}

static bool decode_control(struct decoding *decoding)
{
	struct instruction *instruction = decoding->instruction;

	if (matches(decoding, 0x7c000000, 0x14000000)) {
		instruction->kind = bits(decoding, 31, 1) ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
		instruction->target = relative(decoding, 0, 26);
	} else if (matches(decoding, 0xff000000, 0x54000000)) {
		instruction->kind = INSTRUCTION_BRANCH;
		instruction->target = relative(decoding, 5, 19);
	} else if (matches(decoding, 0x7c000000, 0x34000000)) { /* cbz, tbz */
		instruction->kind = INSTRUCTION_ODD_BRANCH;
		instruction->target = relative(decoding, 5, bits(decoding, 25, 1) ? 14 : 19);
		read_general(decoding, RD);
	} else if (matches(decoding, 0xffe0001f, 0xd4000001)) { /* svc */
		instruction->kind = INSTRUCTION_SPECIAL;
		decoding->changes = 1;
	} else if (matches(decoding, 0xff000000, 0xd4000000)) {
		instruction->kind = INSTRUCTION_TRAP;
	} else if (matches(decoding, 0xffc00000, 0xd5000000)) {
		decode_system(decoding);
	} else {
		return matches(decoding, 0xfe1f0000, 0xd61f0000) && decode_indirect(decoding);
	}
	return true;
}

static bool decode_group(struct decoding *decoding)
{
	if (matches(decoding, 0x1c000000, 0x14000000))
		return decode_control(decoding);
	if (matches(decoding, 0x1c000000, 0x10000000))
		decode_immediate(decoding);
	else if (matches(decoding, 0x0a000000, 0x08000000))
		decode_memory(decoding);
	else if (matches(decoding, 0x0e000000, 0x0a000000))
		decode_register(decoding);
	else if (matches(decoding, 0x0e000000, 0x0e000000))
		decode_vector(decoding);
	else if (matches(decoding, 0xffff0000, 0))
		decoding->instruction->kind = INSTRUCTION_TRAP;
	else
		touch_everything(decoding); /* SVE and SME, which have no branches */
	return true;
}

static void update_values(struct register_values *known, const struct decoding *decoding)
{
	const struct instruction *instruction = decoding->instruction;
	uint32_t source = instruction->kind == INSTRUCTION_COPY ? general(decoding, RM) : 0;
	bool is_address = known->addresses & source || instruction->kind == INSTRUCTION_PAGE ||
			  instruction->kind == INSTRUCTION_ADDRESS;
	bool is_loaded = known->loaded & source ||
			 (instruction->kind == INSTRUCTION_LOAD && instruction->memory);
	uint32_t lost =
		instruction->kind == INSTRUCTION_CALL ? ~A64_CALLEE_SAVED : decoding->changes;

	known->addresses = (known->addresses & ~lost) | (is_address ? general(decoding, RD) : 0);
	known->loaded = (known->loaded & ~lost) | (is_loaded ? general(decoding, RD) : 0);
	if (is_address || is_loaded)
		known->values[number(decoding, RD)] =
			source ? known->values[number(decoding, RM)] :
				 instruction->memory | instruction->constant;
}

bool aarch64_decode(struct decoder *decoder, struct code *code, struct instruction *instruction)
{
	if (cursor_left(&code->bytes) < A64_SIZE || code->address % A64_SIZE)
		return false;

	struct decoding decoding = { a64_word(code->bytes.at), instruction, &code->known, 0 };

	*instruction = (struct instruction){ .address = code->address,
					     .bytes = code->bytes.at,
					     .size = A64_SIZE,
					     .operand = REGISTER_NONE,
					     .base = REGISTER_NONE };
	if (!decode_group(&decoding))
		return false;
	if (instruction->kind == INSTRUCTION_CALL)
		instruction->overwrites = 1U << REGISTER_LR;
	instruction->writes |= decoding.changes;
	update_values(&code->known, &decoding);
	code_skip(code, A64_SIZE);
	return true;
}
