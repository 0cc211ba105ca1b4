#include "patch/safety.h"

#include <assert.h>

#include "base/text.h"
#include "symbols/unwind.h"

#define MIN_LONG_NOP_SIZE 5

static const struct {
	const char *key, *cause;
} reasons[SKIP_REASONS] = {
	[SKIP_TOO_SHORT] = { "too_short", "shorter than a jump" },
	[SKIP_JUMP_TARGET] = { "jump_target", "code may jump or return into its first bytes" },
	[SKIP_NOT_CALLED] = { "not_called", "not surely entered by a call" },
	[SKIP_OWN_CONVENTION] = { "own_convention",
				  "may be assembly that keeps values in x16 or x17" },
	[SKIP_UNDECODED] = { "undecoded", "not fully decoded" },
	[SKIP_UNMOVABLE] = { "unmovable", "begins with an instruction that cannot be moved" },
	[SKIP_READS_RETURN_ADDRESS] = { "reads_return_address", "uses its own return address" },
	[SKIP_TEXT_RELOCATIONS] = { "text_relocations", "the loader changes this file's code" },
	[SKIP_OWN_STACK_WALKS] = { "own_stack_walks",
				   "its language looks frames up by return address" },
};

const char *skip_key(enum skip_reason reason)
{
	return reasons[reason].key;
}

const char *skip_cause(enum skip_reason reason)
{
	return reasons[reason].cause;
}

void inspector_init(struct inspector *inspector, const struct binary *binary,
		    const struct symtab *symtab, struct decoder *decoder,
		    const struct plan_cache *cache)
{
	GElf_Ehdr header;

	*inspector = (struct inspector){
		.binary = binary,
		.symtab = symtab,
		.decoder = decoder,
		.cache = cache,
		.patcher = patcher_of(binary),
		.stack_readers = find_stack_readers(binary),
		.entry_point = gelf_getehdr(binary->elf, &header) ? header.e_entry : 0,
		.readers = { binary, symtab, decoder, NEW_ARRAY(uint8_t, symtab->symbols.count) },
	};
	inspector->has_sleds = binary_find_section(binary, "__patchable_function_entries").handle;
	if (binary_names(binary, DT_TEXTREL, NULL) ||
	    binary_dynamic_value(binary, DT_FLAGS) & DF_TEXTREL)
		inspector->obstacle = SKIP_TEXT_RELOCATIONS;
}

void inspector_deinit(struct inspector *inspector)
{
	flow_deinit(&inspector->flow);
	free(inspector->readers.verdicts);
}

const struct flow *inspector_flow(struct inspector *inspector)
{
	struct flow *flow = &inspector->flow;

	if (flow->targets)
		return flow;
	flow_init(flow, inspector->binary, inspector->symtab);
	if (!plan_cache_load_flow(inspector->cache, flow)) {
		flow_scan(flow, inspector->binary, inspector->symtab, inspector->decoder);
		plan_cache_store_flow(inspector->cache, flow);
	}
	return flow;
}

static bool is_padding(struct inspector *inspector, struct code code, uint64_t end)
{
	struct instruction instruction;

	while (code.address < end)
		if (!decode_next(inspector->decoder, &code, &instruction) ||
		    (instruction.kind != INSTRUCTION_NOP &&
		     (instruction.kind != INSTRUCTION_TRAP || instruction.size > 1)))
			return false;
	return true;
}

/* An indirect jump must still find its endbr64, bti or paciasp, so the patch goes after that. */
static enum skip_reason take_prologue(struct inspector *inspector, const struct symbol *symbol,
				      struct moved_code *prologue)
{
	struct code code = code_at(inspector->binary, symbol->address, UINT64_MAX);
	size_t patch_size = inspector->patcher->patch_size;
	uint64_t end = code.address + patch_size, function_end = symbol->address + symbol->size;

	prologue->count = 0;
	prologue->is_signed = false;
	while (code.address < end) {
		struct instruction *instruction = &prologue->instructions[prologue->count];

		if (code.address >= function_end)
			return SKIP_TOO_SHORT;
		if (!decode_next(inspector->decoder, &code, instruction) ||
		    code.address > function_end)
			return SKIP_UNDECODED;
		if ((instruction->kind == INSTRUCTION_ENDBR ||
		     instruction->kind == INSTRUCTION_SIGN) &&
		    instruction->address == symbol->address) {
			end = code.address + patch_size;
			prologue->is_signed = instruction->kind == INSTRUCTION_SIGN;
			continue;
		}
		assert(prologue->count < MAX_PATCH_SIZE);
		prologue->count++;
		if (!inspector->patcher->is_movable(instruction))
			return SKIP_UNMOVABLE;
		if (instruction_falls_through(instruction))
			continue;
		if (is_padding(inspector, code, end))
			break;
		if (instruction->kind != INSTRUCTION_TRAP)
			return function_end < end ? SKIP_TOO_SHORT : SKIP_JUMP_TARGET;
	}
	return SKIP_NONE;
}

/*
 * Nothing can jump into the middle of one long nop, nor into a sled that the compiler has reserved.
 */
static bool is_sled(const struct inspector *inspector, const struct moved_code *prologue)
{
	const struct instruction *last = &prologue->instructions[prologue->count - 1];

	for (const struct instruction *at = prologue->instructions; at <= last; at++)
		if (at->kind != INSTRUCTION_NOP)
			return false;
	return prologue->instructions->size >= MIN_LONG_NOP_SIZE || inspector->has_sleds;
}

/*
 * If the last moved instruction is still building the frame, no label of the body lies before it.
 */
static bool builds_frame(const struct inspector *inspector, const struct moved_code *prologue)
{
	const struct instruction *last = &prologue->instructions[prologue->count - 1];

	return last->kind == INSTRUCTION_PUSH ||
	       last->operand == inspector->binary->machine->stack_pointer;
}

static enum skip_reason check_flow(struct inspector *inspector, const struct symbol *symbol,
				   const struct moved_code *prologue, bool has_rules)
{
	const struct patcher *patcher = inspector->patcher;
	const struct flow *flow = inspector_flow(inspector);
	struct function_code function = { inspector->binary, inspector->decoder, symbol->address,
					  symbol->size };
	uint64_t patch = prologue->instructions->address;
	unsigned traits = flow->traits[symbol - inspector->symtab->symbols.items];

	if (traits & TRAIT_UNDECODED)
		return SKIP_UNDECODED;
	if (!(traits & TRAIT_CALLED) && (!has_rules || traits & TRAIT_JUMPS_INTO_OTHERS))
		return SKIP_NOT_CALLED;
	if (traits & TRAIT_SHARES_SCRATCH || (!has_rules && patcher->needs_unwind_rules))
		return SKIP_OWN_CONVENTION;
	if (traits & TRAIT_LOOPS_TO_START ||
	    (traits & TRAIT_COMPUTES_LABELS && !builds_frame(inspector, prologue) &&
	     patcher->may_jump_to(&function, patch)))
		return SKIP_JUMP_TARGET;
	for (uint64_t at = symbol->address + 1; at < patch + patcher->patch_size; at++)
		if (flow_reaches(flow, at))
			return SKIP_JUMP_TARGET;
	return SKIP_NONE;
}

/* Flags and the red zone may be live inside another function, and in what clang has outlined. */
static bool is_entered_oddly(const struct inspector *inspector, const struct symbol *symbol)
{
	return symbol->address == inspector->entry_point ||
	       (symbol > inspector->symtab->symbols.items &&
		symbol[-1].address + symbol[-1].size > symbol->address) ||
	       text_starts_with(symbol_name(inspector->symtab, symbol), "OUTLINED_FUNCTION_");
}

enum skip_reason inspect_function(struct inspector *inspector, const struct symbol *symbol,
				  struct moved_code *prologue)
{
	if (inspector->obstacle)
		return inspector->obstacle;
	if (symbol->address - inspector->stack_readers.managed_start <
	    inspector->stack_readers.managed_size)
		return SKIP_OWN_STACK_WALKS;

	struct frame_rule rule = frame_rule_at(inspector->binary, symbol->address);

	if ((rule.known && !frame_rule_is_entry(inspector->binary, &rule)) ||
	    is_entered_oddly(inspector, symbol))
		return SKIP_NOT_CALLED;

	enum skip_reason reason = take_prologue(inspector, symbol, prologue);

	if (!reason && !is_sled(inspector, prologue))
		reason = check_flow(inspector, symbol, prologue, rule.known);
	if (!reason && !inspector->keeps_returns &&
	    reads_return_address(&inspector->readers, symbol))
		return SKIP_READS_RETURN_ADDRESS;
	return reason;
}
