/*
 * Safe patching needs every jump in a file, which for CPython is half a million instructions. So
 * capstone is asked once for each shape, which is an instruction without its displacement and its
 * immediate. The rest is table look-up.
 */
#include <capstone/capstone.h>
#include <sys/param.h>

#include "base/error.h"
#include "symbols/x86_64.h"

#define MAX_SHAPE_LENGTH 7
#define GENERAL_REGISTERS 16
/* Enough for the longest instruction, and for a whole word to be read from any byte of it. */
#define WINDOW_SIZE 24

/*
 * The trie's root has an entry for each pair of first bytes, and its other nodes have one for each
 * next byte. An entry is 0, or the offset of a node, or a leaf. A leaf has the index of a shape,
 * and also its size, so that the CPU can go on to the next instruction before the shape is loaded.
 */
#define TRIE_LEAF (1U << 31)
#define LEAF_IS_INERT (1U << 30)
#define LEAF_SIZE_BITS 4
#define TRIE_ROOT_SIZE (1 << 16)
#define TRIE_NODE_SIZE (1 << 8)
#define MAX_TRIE_SIZE (1 << 24) /* data among the code has no end of shapes */

/* Where a signed number is in an instruction. All zero reads as 0. */
struct field {
	uint8_t at, shift;
	int8_t mask; /* all ones or 0 */
};

struct shape {
	uint8_t size, kind, modrm_at, operand, base;
	bool indexed, rip_relative, direct;
	uint8_t immediate_size; /* the immediate comes last */
	struct field displacement, immediate;
	uint16_t uses, overwrites;
	uint64_t reads, writes;
};

static uint8_t register_number(unsigned name)
{
#define LEGACY(r)                                                                                \
	{                                                                                        \
		X86_REG_R##r##X, X86_REG_E##r##X, X86_REG_##r##X, X86_REG_##r##L, X86_REG_##r##H \
	}
#define POINTER(r)                                                      \
	{                                                               \
		X86_REG_R##r, X86_REG_E##r, X86_REG_##r, X86_REG_##r##L \
	}
#define NUMBERED(n)                                                             \
	{                                                                       \
		X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
	}
	static const uint8_t names[GENERAL_REGISTERS][5] = {
		LEGACY(A),    LEGACY(C),    LEGACY(D),	  LEGACY(B),	POINTER(SP),  POINTER(BP),
		POINTER(SI),  POINTER(DI),  NUMBERED(8),  NUMBERED(9),	NUMBERED(10), NUMBERED(11),
		NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
	};

	for (uint8_t number = 0; name && number < GENERAL_REGISTERS; number++)
		if (memchr(names[number], (int)name, sizeof(names[number])))
			return number;
	return REGISTER_NONE;
}

static uint16_t register_bit(unsigned name)
{
	return (uint16_t)(1ULL << register_number(name));
}

static bool names_one_register_twice(const cs_x86 *x86)
{
	return x86->op_count == 2 && x86->operands[0].type == X86_OP_REG &&
	       x86->operands[1].type == X86_OP_REG && x86->operands[0].reg == x86->operands[1].reg;
}

static enum instruction_kind kind_of(csh capstone, const cs_insn *instruction)
{
	const cs_x86 *x86 = &instruction->detail->x86;

	switch (instruction->id) {
	case X86_INS_NOP:
		return INSTRUCTION_NOP;
	case X86_INS_ENDBR64:
		return INSTRUCTION_ENDBR;
	case X86_INS_PUSH:
		return INSTRUCTION_PUSH;
	case X86_INS_POP:
		return INSTRUCTION_POP;
	case X86_INS_LEA:
		return INSTRUCTION_ADDRESS;
	case X86_INS_MOV:
	case X86_INS_MOVABS:
		if (x86->operands[1].type == X86_OP_IMM)
			return INSTRUCTION_CONSTANT;
		return x86->operands[1].type == X86_OP_MEM && x86->operands[0].size == 8 ?
			       INSTRUCTION_LOAD :
			       INSTRUCTION_OTHER;
	case X86_INS_TEST:
		return names_one_register_twice(x86) ? INSTRUCTION_NULL_TEST : INSTRUCTION_OTHER;
	case X86_INS_CALL:
		return INSTRUCTION_CALL;
	case X86_INS_JMP:
		return INSTRUCTION_JUMP;
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
	case X86_INS_JECXZ:
	case X86_INS_JRCXZ:
	case X86_INS_XBEGIN:
		return INSTRUCTION_ODD_BRANCH;
	case X86_INS_RET:
		return INSTRUCTION_RETURN;
	case X86_INS_INT3:
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_LCALL:
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
	case X86_INS_IRETQ:
		return INSTRUCTION_TRAP;
	default:
		return cs_insn_group(capstone, instruction, X86_GRP_JUMP) ? INSTRUCTION_BRANCH :
									    INSTRUCTION_OTHER;
	}
}

/* capstone's own lists of reads and writes have errors, so all but plain moves count as uses. */
static void note_registers(const cs_insn *instruction, struct shape *shape)
{
	const cs_detail *detail = instruction->detail;
	const cs_x86 *x86 = &detail->x86;
	unsigned id = instruction->id;
	bool clears = id == X86_INS_XOR && names_one_register_twice(x86);
	bool sets = clears || id == X86_INS_MOV || id == X86_INS_MOVABS || id == X86_INS_MOVZX ||
		    id == X86_INS_MOVSX || id == X86_INS_MOVSXD || id == X86_INS_LEA ||
		    id == X86_INS_POP;

	for (int i = 0; i < x86->op_count && id != X86_INS_NOP; i++) {
		const cs_x86_op *operand = &x86->operands[i];

		if (operand->type == X86_OP_MEM) {
			shape->base = register_number(operand->mem.base);
			shape->indexed = operand->mem.index != X86_REG_INVALID;
			shape->uses |=
				register_bit(operand->mem.base) | register_bit(operand->mem.index);
		} else if (operand->type == X86_OP_REG) {
			if (!i)
				shape->operand = register_number(operand->reg);
			if (sets && (!i || clears) && operand->size >= sizeof(uint32_t))
				shape->overwrites |= register_bit(operand->reg);
			else
				shape->uses |= register_bit(operand->reg);
		}
	}
	for (int i = 0; i < detail->regs_read_count; i++)
		shape->uses |= register_bit(detail->regs_read[i]);
}

static uint64_t any_register_bit(unsigned name)
{
	if (name >= X86_REG_XMM0 && name <= X86_REG_XMM15)
		return 1ULL << (FIRST_VECTOR_BIT + name - X86_REG_XMM0);
	if (name >= X86_REG_YMM0 && name <= X86_REG_YMM15)
		return 1ULL << (FIRST_VECTOR_BIT + name - X86_REG_YMM0);
	return register_bit(name);
}

/* Whether the mnemonic begins with one of the words. Each word is followed by a space. */
static bool is_among(const char *mnemonic, const char *words)
{
	for (size_t length; *words; words += length + 1) {
		length = strcspn(words, " ");
		if (!strncmp(mnemonic, words, length))
			return true;
	}
	return false;
}

/* Idioms such as xor eax, eax and or eax, -1 name a register whose value does not matter. */
static bool reads_operand(const cs_insn *instruction, int index)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	const cs_x86_op *last = &x86->operands[x86->op_count - 1];
	bool is_vex = instruction->mnemonic[0] == 'v';
	const char *mnemonic = instruction->mnemonic + is_vex;

	if (x86->op_count > 1 && last->type == X86_OP_REG && last[-1].type == X86_OP_REG &&
	    last->reg == last[-1].reg && is_among(mnemonic, "xor pxor sub psub sbb pcmp "))
		return false;
	if (is_vex && index == 1 && x86->op_count > 2)
		return !is_among(mnemonic, "cvt sqrt round rcp rsqrt mov pinsr insert ");
	if (index || is_among(mnemonic, "test ucomis comis "))
		return true;
	if (is_vex || (x86->op_count > 2 && last->type == X86_OP_IMM))
		return false;
	if (instruction->id == X86_INS_OR)
		return last->type != X86_OP_IMM;
	return is_among(mnemonic, "cmp add adc sub and xor mul imul div idiv neg not inc dec sh sa "
				  "rol ror bt bswap cmov min max call jmp ");
}

static void note_effects(const cs_insn *instruction, struct shape *shape)
{
	const cs_detail *detail = instruction->detail;
	const char *mnemonic = instruction->mnemonic;
	int written = is_among(mnemonic, "xchg xadd mulx ") ? 2 : 1;

	if (instruction->id == X86_INS_CMP || is_among(mnemonic, "test push ucomis comis "))
		written = 0;
	for (int i = 0; i < detail->x86.op_count && instruction->id != X86_INS_NOP; i++) {
		const cs_x86_op *operand = &detail->x86.operands[i];

		if (operand->type == X86_OP_MEM)
			shape->reads |=
				register_bit(operand->mem.base) | register_bit(operand->mem.index);
		if (operand->type == X86_OP_REG && reads_operand(instruction, i))
			shape->reads |= any_register_bit(operand->reg);
		if (operand->type == X86_OP_REG && i < written)
			shape->writes |= any_register_bit(operand->reg);
	}
	for (int i = 0; i < detail->regs_write_count; i++)
		shape->writes |= any_register_bit(detail->regs_write[i]);
	if (is_among(mnemonic, "cdq cqo cwd cbw "))
		shape->reads |= 1U << REGISTER_RAX;
	if (strstr(mnemonic, "cmpxchg") || is_among(mnemonic, "sys rep lock "))
		shape->writes |= (uint16_t)~CALLEE_SAVED_REGISTERS;
}

static struct field field_of(size_t at, size_t size)
{
	if (size != 1 && size != 4 && size != 8)
		return (struct field){ 0 };
	return (struct field){ (uint8_t)at, (uint8_t)(64 - 8 * size), -1 };
}

/* Finds the displacement and the immediate. Returns the length of what comes before them. */
static size_t lay_out(const cs_insn *instruction, struct shape *shape)
{
	const cs_x86_encoding *encoding = &instruction->detail->x86.encoding;
	size_t length = encoding->imm_offset ?: instruction->size, displacement_size = 0;

	shape->modrm_at = encoding->modrm_offset;
	if (shape->modrm_at) {
		unsigned mode = instruction->bytes[shape->modrm_at] >> 6;
		unsigned base = instruction->bytes[shape->modrm_at] & 7;

		length = shape->modrm_at + 1U;
		shape->rip_relative = mode == 0 && base == REGISTER_RBP;
		if (mode != 3 && base == REGISTER_RSP)
			base = instruction->bytes[length++] & 7;
		displacement_size = mode == 1					     ? 1 :
				    mode == 2 || (mode == 0 && base == REGISTER_RBP) ? 4 :
										       0;
	}
	shape->immediate_size = (uint8_t)(instruction->size - length - displacement_size);
	shape->displacement = field_of(length, displacement_size);
	shape->immediate = field_of(length + displacement_size, shape->immediate_size);
	return length;
}

/* The CPU cannot predict the sizes of fields, so this has no branch. */
static inline int64_t read_field(const uint8_t *window, struct field field)
{
	uint64_t word;

	memcpy(&word, window + field.at, sizeof(word));
	return (int64_t)(word << field.shift) >> field.shift & field.mask;
}

static inline uint64_t zero_unless(bool condition, uint64_t value)
{
	return value & -(uint64_t)condition;
}

static inline void instantiate(const struct shape *shape, const struct code *code,
			       const uint8_t *window, struct instruction *instruction)
{
	const uint8_t *bytes = code->bytes.at;
	uint64_t end = code->address + shape->size;
	int64_t displacement = read_field(window, shape->displacement);
	int64_t immediate = read_field(window, shape->immediate);

	*instruction = (struct instruction){
		.address = code->address,
		.bytes = bytes,
		.size = shape->size,
		.kind = shape->kind,
		.modrm_at = shape->modrm_at,
		.operand = shape->operand,
		.base = shape->base,
		.indexed = shape->indexed,
		.uses = shape->uses,
		.overwrites = shape->overwrites,
		.reads = shape->reads,
		.writes = shape->writes,
		.displacement = (int32_t)displacement,
		.memory = zero_unless(shape->rip_relative, end + (uint64_t)displacement),
		.target = zero_unless(shape->direct, end + (uint64_t)immediate),
		.constant = zero_unless(shape->immediate_size > 1, (uint64_t)immediate) &
			    zero_unless(!shape->direct, UINT64_MAX),
	};
}

/* Whether capstone's operands say the same as the bytes do. */
static bool is_consistent(const cs_insn *original, const struct shape *shape,
			  const struct code *code, const uint8_t *window)
{
	const cs_x86 *x86 = &original->detail->x86;
	struct instruction ours;
	uint64_t memory = 0;

	if (shape->immediate_size > sizeof(uint64_t))
		return false;
	instantiate(shape, code, window, &ours);
	for (int i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM && x86->operands[i].mem.base == X86_REG_RIP)
			memory = instruction_end(&ours) +
				 (uint64_t)(int32_t)x86->operands[i].mem.disp;
	return memory == ours.memory &&
	       (!shape->direct ||
		(shape->immediate_size != 2 && ours.target == (uint64_t)x86->operands[0].imm));
}

/* capstone 4 gets much of AVX-512 wrong, and the lengths of ud0 and ud1, which it calls ud2b. */
static bool is_trusted(const cs_insn *instruction)
{
	static const uint8_t allowed[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67
	}; /* before EVEX */
	size_t prefixes = 0;

	while (prefixes < instruction->size &&
	       memchr(allowed, instruction->bytes[prefixes], sizeof(allowed)))
		prefixes++;
	return prefixes < instruction->size && instruction->bytes[prefixes] != EVEX &&
	       (instruction->id == X86_INS_UD2 || !is_among(instruction->mnemonic, "ud "));
}

static size_t root_entry(const uint8_t *window)
{
	return (size_t)window[0] << 8 | window[1];
}

static bool is_inert(const struct shape *shape)
{
	return (shape->kind < INSTRUCTION_CALL || shape->kind > INSTRUCTION_ODD_BRANCH) &&
	       !shape->rip_relative && shape->immediate_size <= 1 &&
	       !(shape->indexed && shape->displacement.mask);
}

/* No shape is a prefix of another. */
static void remember_shape(struct decoder *decoder, const struct shape *shape,
			   const uint8_t *window, size_t length)
{
	const uint32_t leaf = TRIE_LEAF | (is_inert(shape) ? LEAF_IS_INERT : 0) |
			      (uint32_t)decoder->shapes.count << LEAF_SIZE_BITS | shape->size;
	size_t entry = root_entry(window);

	/* Most of the root is never touched, and so costs nothing. */
	if (!decoder->trie.items) {
		decoder->trie.items = NEW_ARRAY(uint32_t, TRIE_ROOT_SIZE);
		decoder->trie.count = decoder->trie.capacity = TRIE_ROOT_SIZE;
	}
	for (size_t i = 2; i < length; i++) {
		if (decoder->trie.count >= MAX_TRIE_SIZE)
			return;
		if (!decoder->trie.items[entry]) {
			decoder->trie.items[entry] = (uint32_t)decoder->trie.count;
			vector_grow(&decoder->trie, decoder->trie.count + TRIE_NODE_SIZE);
		}
		entry = decoder->trie.items[entry] + window[i];
	}
	vector_push(&decoder->shapes, *shape);
	decoder->trie.items[entry] = leaf;
	for (size_t second = 0; length == 1 && second <= UINT8_MAX; second++)
		decoder->trie.items[(size_t)window[0] << 8 | second] = leaf;
}

static const struct shape *learn_shape(struct decoder *decoder, const struct code *code,
				       const uint8_t *window, struct shape *shape)
{
	const uint8_t *bytes = code->bytes.at;
	size_t left = cursor_left(&code->bytes);
	uint64_t address = code->address;

	if (!decoder->scratch) {
		must(cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone) ? NULL : decoder);
		cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
		decoder->scratch = must(cs_malloc(decoder->capstone));
	}

	cs_insn *instruction = decoder->scratch;

	if (!cs_disasm_iter(decoder->capstone, &bytes, &left, &address, instruction) ||
	    !is_trusted(instruction))
		return NULL;
	*shape = (struct shape){ .size = (uint8_t)instruction->size,
				 .kind = kind_of(decoder->capstone, instruction),
				 .operand = REGISTER_NONE,
				 .base = REGISTER_NONE };
	shape->direct = shape->kind >= INSTRUCTION_CALL && shape->kind <= INSTRUCTION_ODD_BRANCH &&
			instruction->detail->x86.operands[0].type == X86_OP_IMM;
	note_registers(instruction, shape);
	note_effects(instruction, shape);

	size_t length = lay_out(instruction, shape);

	if (!is_consistent(instruction, shape, code, window))
		return NULL;
	if (length <= MAX_SHAPE_LENGTH)
		remember_shape(decoder, shape, window, length);
	return shape;
}

/* Returns 0 if the shape is not known. */
static inline uint32_t find_leaf(const struct decoder *decoder, const uint8_t *window)
{
	const uint32_t *trie = decoder->trie.items;
	uint32_t entry = likely(trie) ? trie[root_entry(window)] : 0;

	for (const uint8_t *next = window + 2; entry && !(entry & TRIE_LEAF); next++)
		entry = trie[entry + *next];
	return entry;
}

static inline const struct shape *shape_of(const struct decoder *decoder, uint32_t leaf)
{
	return &decoder->shapes.items[(leaf & (LEAF_IS_INERT - 1)) >> LEAF_SIZE_BITS];
}

static inline size_t size_of(uint32_t leaf)
{
	return leaf & ((1 << LEAF_SIZE_BITS) - 1);
}

/* For a new shape, or near the end of the code, beyond which nothing may be read. */
static __attribute__((noinline)) bool decode_slowly(struct decoder *decoder, struct code *code,
						    struct instruction *instruction)
{
	const size_t left = cursor_left(&code->bytes);
	uint8_t window[WINDOW_SIZE] = { 0 };
	struct shape learned;

	if (!left)
		return false;
	memcpy(window, code->bytes.at, MIN(left, sizeof(window)));

	const uint32_t leaf = find_leaf(decoder, window);
	const struct shape *shape =
		leaf ? shape_of(decoder, leaf) : learn_shape(decoder, code, window, &learned);

	if (!shape || shape->size > left)
		return false;
	instantiate(shape, code, window, instruction);
	code_skip(code, shape->size);
	return true;
}

static inline bool take_leaf(struct decoder *decoder, uint32_t leaf, struct code *code,
			     struct instruction *instruction)
{
	if (unlikely(!leaf))
		return decode_slowly(decoder, code, instruction);
	instantiate(shape_of(decoder, leaf), code, code->bytes.at, instruction);
	code_skip(code, size_of(leaf));
	return true;
}

bool x86_64_decode(struct decoder *decoder, struct code *code, struct instruction *instruction)
{
	const bool has_window = cursor_left(&code->bytes) >= WINDOW_SIZE;

	return take_leaf(decoder, likely(has_window) ? find_leaf(decoder, code->bytes.at) : 0, code,
			 instruction);
}

bool x86_64_decode_notable(struct decoder *decoder, struct code *code,
			   struct instruction *instruction)
{
	const uint8_t *window = code->bytes.at;
	uint32_t leaf = 0;

	while (code->bytes.end - window >= WINDOW_SIZE &&
	       (leaf = find_leaf(decoder, window)) & LEAF_IS_INERT) {
		window += size_of(leaf);
		leaf = 0;
	}
	code_skip(code, (size_t)(window - code->bytes.at));
	return take_leaf(decoder, leaf, code, instruction);
}
