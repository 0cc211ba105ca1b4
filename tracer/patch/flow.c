#include "patch/flow.h"

#include <sys/param.h>

#include "base/order.h"
#include "base/text.h"
#include "patch/uses.h"
#include "symbols/imports.h"
#include "symbols/unwind.h"

#define MAX_TABLE_SIZE (1 << 20)
#define FUNCTION_ALIGNMENT 16
#define MOVABS_SIZE 10

/* <elf.h> defines this since glibc 2.36. */
#ifndef DT_RELR
#define DT_RELR 36
#endif

/* An address that a function with an indirect jump takes, so that it may be of a jump table. */
struct jump_table {
	const struct symbol *function;
	uint64_t start, limit; /* the limit is the next address that the function takes */
};

struct scan {
	struct flow *flow;
	const struct binary *binary;
	const struct symtab *symtab;
	struct decoder *decoder;
	const struct patcher *patcher;
	bool fixed_addresses; /* the file is not PIC, so any number may be a pointer */
	struct map starts; /* symbols' numbers by address */
	const struct symbol *last_found;
	VECTOR(struct jump_table) jump_tables;
	address_list sure_tables; /* those whose first entry leads into their own function */

	/* These are for the current function. */
	const struct symbol *symbol;
	bool jumps_indirectly, takes_label;
	address_list tables;
	address_list own_addresses, constants; /* what its instructions put in registers */
};

size_t split_part_stem(const char *name)
{
	static const char *const marks[] = { ".cold", ".warm", ".__part.", ".eh" };

	for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));)
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			if (text_starts_with(dot, marks[i]))
				return (size_t)(dot - name);
	return 0;
}

static void mark(struct flow *flow, uint64_t address)
{
	uint64_t offset = address - flow->start;

	if (offset < flow->size)
		flow->targets[offset / 8] |= (uint8_t)(1U << offset % 8);
}

bool flow_reaches(const struct flow *flow, uint64_t address)
{
	uint64_t offset = address - flow->start;

	return offset < flow->size && flow->targets[offset / 8] >> offset % 8 & 1;
}

static uint16_t *traits_of(const struct scan *scan, const struct symbol *symbol)
{
	return &scan->flow->traits[symbol - scan->symtab->symbols.items];
}

/* Gives the trait to the function that starts at the address, if any does. */
static void add_trait(struct scan *scan, uint64_t address, unsigned trait)
{
	uint32_t number = address - scan->flow->start < scan->flow->size ?
				  map_get(&scan->starts, address) :
				  0;

	if (number)
		scan->flow->traits[number - 1] |= trait;
}

static void mark_pointer(void *argument, uint64_t address)
{
	struct scan *scan = argument;

	mark(scan->flow, address);
	add_trait(scan, address, TRAIT_POINTED_AT);
}

static bool holds(const struct symbol *symbol, uint64_t address)
{
	return address - symbol->address < symbol->size;
}

/* The entries of a table mostly lead into one function, so the last one is tried first. */
static const struct symbol *function_at(struct scan *scan, uint64_t address)
{
	const struct symbol *last = scan->last_found;

	if (last && holds(last, address) &&
	    (last == &vector_last(&scan->symtab->symbols) || address < last[1].address))
		return last;
	return scan->last_found = symtab_find(scan->symtab, address);
}

/* Whether the current function is a part of the other. */
static bool is_part_of(const struct scan *scan, const struct symbol *other)
{
	const char *name = symbol_name(scan->symtab, scan->symbol);
	const char *whole = symbol_name(scan->symtab, other);
	size_t stem = split_part_stem(name);

	return stem && !strncmp(name, whole, stem) && !whole[stem];
}

static bool is_in_plt(const struct flow *flow, uint64_t address)
{
	vector_each(plt, &flow->plts)
		if (address - plt->start < plt->size)
			return true;
	return false;
}

/* The instruction is NULL for an entry of a jump table, which is only a guess. */
static void note_jump(struct scan *scan, uint64_t target, const struct instruction *jump)
{
	const struct symbol *symbol = scan->symbol;
	const struct symbol *other = holds(symbol, target) ? symbol : function_at(scan, target);

	mark(scan->flow, target);
	if (other && other != symbol && target == other->address) {
		*traits_of(scan, other) |= jump && jump->kind != INSTRUCTION_JUMP ?
						   TRAIT_BRANCHED_TO :
						   TRAIT_JUMPED_TO;
	} else if (other && other != symbol && jump && !is_in_plt(scan->flow, target)) {
		*traits_of(scan, other) |= TRAIT_INTERLOCKED;
		*traits_of(scan, symbol) |= TRAIT_INTERLOCKED;
	}
	if (other && target == other->address && (other == symbol || is_part_of(scan, other)))
		*traits_of(scan, other) |= TRAIT_LOOPS_TO_START;
	else if (other && other != symbol && target != other->address &&
		 *symbol_name(scan->symtab, other) &&
		 !split_part_stem(symbol_name(scan->symtab, other)))
		*traits_of(scan, symbol) |= TRAIT_JUMPS_INTO_OTHERS;
}

static void note_pointer(struct scan *scan, uint64_t address)
{
	mark_pointer(scan, address);
	scan->takes_label |= holds(scan->symbol, address) && address != scan->symbol->address;
	if (!holds(scan->symbol, address))
		vector_push(&scan->tables, address);
}

/* Removes the constant that leads from the address to the GOT, if the function has one. */
static bool take_got_offset(struct scan *scan, uint64_t address)
{
	vector_each(constant, &scan->constants) {
		if (address + *constant >= scan->flow->got_start &&
		    address + *constant <= scan->flow->got_end) {
			*constant = vector_last(&scan->constants);
			scan->constants.count--;
			return true;
		}
	}
	return false;
}

/*
 * In the large code model, a function finds the GOT from its own address, which is then not a
 * label.
 */
static void note_own_addresses(struct scan *scan)
{
	vector_each(address, &scan->own_addresses)
		if (!take_got_offset(scan, *address))
			note_pointer(scan, *address);
}

static void note_instruction(struct scan *scan, const struct instruction *instruction)
{
	if (instruction->kind == INSTRUCTION_CALL) {
		mark(scan->flow, instruction->target);
		mark(scan->flow, instruction_end(instruction));
		add_trait(scan, instruction->target, TRAIT_CALLED);
	} else if (instruction->target) {
		note_jump(scan, instruction->target, instruction);
	} else if (instruction->kind == INSTRUCTION_ADDRESS && instruction->memory) {
		if (holds(scan->symbol, instruction->memory))
			vector_push(&scan->own_addresses, instruction->memory);
		else
			note_pointer(scan, instruction->memory);
	} else {
		scan->jumps_indirectly |=
			instruction->kind == INSTRUCTION_JUMP && !instruction->memory;
		/* Code may also read its own bytes. */
		mark(scan->flow, instruction->memory);
	}
	if (instruction->kind == INSTRUCTION_CONSTANT && instruction->size == MOVABS_SIZE)
		vector_push(&scan->constants, instruction->constant);
	if (scan->fixed_addresses && instruction->constant && instruction->kind != INSTRUCTION_PAGE)
		note_pointer(scan, instruction->constant);
	if (scan->fixed_addresses && instruction->indexed && instruction->displacement)
		note_pointer(scan, (uint64_t)instruction->displacement);
}

/* Whether a jump table of the current function may lead to the other. */
static bool may_be_related(const struct scan *scan, const struct symbol *other)
{
	const char *name = symbol_name(scan->symtab, other);

	return !*name || split_part_stem(name) || is_part_of(scan, other) ||
	       !*symbol_name(scan->symtab, scan->symbol);
}

static uint64_t take_target(struct cursor *entries, uint64_t table, size_t entry_size)
{
	const uint64_t entry = take_fixed(entries, entry_size);

	return entry_size == sizeof(entry) ? entry : table + (uint64_t)(int32_t)entry;
}

static void list_tables(struct scan *scan)
{
	vector_sort(&scan->tables, compare_uint64);
	vector_each(table, &scan->tables) {
		const uint64_t next = table < &vector_last(&scan->tables) ? table[1] : UINT64_MAX;
		struct cursor relative = binary_rest(scan->binary, *table), absolute = relative;

		vector_push(&scan->jump_tables, (struct jump_table){ scan->symbol, *table, next });
		if (holds(scan->symbol, take_target(&relative, *table, sizeof(int32_t))) ||
		    holds(scan->symbol, take_target(&absolute, *table, sizeof(uint64_t))))
			vector_push(&scan->sure_tables, *table);
	}
}

/*
 * A table's length is unknown, so it ends at its limit, or at an entry that leads to an unrelated
 * function. Without names any function may be related, and the table would run on through all that
 * follow it. So from the start of a sure table on, only the function itself is.
 */
static void follow_table(struct scan *scan, const struct jump_table *table, size_t entry_size)
{
	struct cursor entries = code_at(scan->binary, table->start,
					MIN(table->limit - table->start, MAX_TABLE_SIZE))
					.bytes;
	const size_t passed = vector_count_leading(sure, &scan->sure_tables, *sure <= table->start);
	const uint64_t next_table =
		passed < scan->sure_tables.count ? scan->sure_tables.items[passed] : UINT64_MAX;

	for (uint64_t at = table->start; cursor_left(&entries) >= entry_size; at += entry_size) {
		const uint64_t target = take_target(&entries, table->start, entry_size);

		/* An unreachable case may point just past the end. */
		if (target - scan->symbol->address > scan->symbol->size) {
			const struct symbol *other = function_at(scan, target);

			if (at >= next_table || !other || !may_be_related(scan, other))
				return;
		}
		note_jump(scan, target, NULL);
	}
}

static void follow_tables(struct scan *scan)
{
	vector_sort(&scan->sure_tables, compare_uint64);
	vector_each(table, &scan->jump_tables) {
		scan->symbol = table->function;
		follow_table(scan, table, sizeof(int32_t));
		follow_table(scan, table, sizeof(uint64_t));
	}
}

static void guess_jumps(struct scan *scan, struct code code)
{
	AUTO_FREE address_list targets = { 0 };

	scan->patcher->guess_jumps(code, &targets);
	vector_each(target, &targets)
		mark(scan->flow, *target);
}

/*
 * Compilers expect a linker's veneer to change the scratch registers, but assembly may keep values
 * in them.
 */
static void find_scratch_users(struct scan *scan)
{
	struct function_code function = { scan->binary, scan->decoder, scan->symbol->address,
					  scan->symbol->size };
	struct code code = function_code_from(&function, function.start);

	if (is_any_live(&function, function.start, scan->patcher->scratch))
		*traits_of(scan, scan->symbol) |= TRAIT_SHARES_SCRATCH;
	for (struct instruction call; decode_next(scan->decoder, &code, &call);) {
		uint32_t callee =
			call.kind == INSTRUCTION_CALL ? map_get(&scan->starts, call.target) : 0;

		if (callee && is_any_live(&function, code.address, scan->patcher->scratch))
			scan->flow->traits[callee - 1] |= TRAIT_SHARES_SCRATCH;
	}
}

static void scan_function(struct scan *scan, const struct symbol *symbol)
{
	struct code code = code_at(scan->binary, symbol->address, symbol->size);
	struct instruction instruction;
	uint32_t used = 0;

	scan->symbol = symbol;
	scan->jumps_indirectly = scan->takes_label = false;
	scan->tables.count = scan->own_addresses.count = scan->constants.count = 0;
	mark(scan->flow, symbol->address);
	while (scan->patcher->decode_notable(scan->decoder, &code, &instruction)) {
		note_instruction(scan, &instruction);
		used |= instruction.uses;
	}
	note_own_addresses(scan);
	if (used & scan->patcher->scratch)
		find_scratch_users(scan);
	if (code.address != symbol->address + symbol->size) {
		*traits_of(scan, symbol) |= TRAIT_UNDECODED;
		guess_jumps(scan, code);
	}
	if (!scan->jumps_indirectly)
		return;
	if (scan->takes_label)
		*traits_of(scan, symbol) |= TRAIT_COMPUTES_LABELS;
	list_tables(scan);
}

/* Code that no symbol covers: padding, start-up code, PLTs, and assembly without sizes. */
static void scan_gap(struct scan *scan, uint64_t start, uint64_t end)
{
	struct code code = code_at(scan->binary, start, end - start), rest = code;
	struct instruction instruction;

	while (decode_next(scan->decoder, &rest, &instruction)) {
		mark(scan->flow, instruction.target);
		mark(scan->flow, instruction.memory);
	}
	if (cursor_left(&rest.bytes))
		guess_jumps(scan, code);
}

static void scan_section(struct scan *scan, uint64_t start, uint64_t end)
{
	vector_each(symbol, &scan->symtab->symbols) {
		if (symbol->address >= end || symbol->address + symbol->size <= start)
			continue;
		if (symbol->address > start)
			scan_gap(scan, start, symbol->address);
		/*
		 * A symbol without a size counts as one byte, which is no place to begin decoding.
		 */
		start = symbol->address + (symbol->size > 1 ? symbol->size : 0);
	}
	if (start < end)
		scan_gap(scan, start, end);
}

static void mark_words(struct scan *scan, const GElf_Shdr *header)
{
	struct cursor words = code_at(scan->binary, header->sh_addr, header->sh_size).bytes;

	take_part(&words, -header->sh_addr % sizeof(uint64_t));
	for (uint64_t word; cursor_left(&words) >= sizeof(word); words.at += sizeof(word)) {
		memcpy(&word, words.at, sizeof(word));
		mark_pointer(scan, word);
	}
}

static void mark_symbols(struct flow *flow, Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
		    GELF_ST_TYPE(symbol.st_info) != STT_TLS)
			mark(flow, symbol.st_value);
}

static void scan_sections(struct scan *scan)
{
	/* Packed relocations leave their addends in the data. */
	bool packed = binary_names(scan->binary, DT_RELR, NULL);

	for (struct section section = { 0 }; binary_next_section(scan->binary, &section);) {
		const GElf_Shdr *header = &section.header;

		if (header->sh_flags & SHF_EXECINSTR)
			scan_section(scan, header->sh_addr, header->sh_addr + header->sh_size);
		else if (header->sh_type == SHT_DYNSYM)
			mark_symbols(scan->flow, section.handle);
		else if (header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_ALLOC &&
			 (scan->fixed_addresses || (packed && header->sh_flags & SHF_WRITE)))
			mark_words(scan, header);
	}
}

static void mark_landing_pads(struct scan *scan)
{
	struct unwind_table table = unwind_table_of(scan->binary);
	AUTO_FREE landing_list landings = { 0 };

	for (size_t i = 0; i < table.count; i++) {
		struct unwind_entry entry = unwind_entry_at(&table, i);
		const struct symbol *symbol = symtab_find(scan->symtab, entry.start);

		landings.count = 0;
		if (!unwind_landings(scan->binary, &entry, &landings) && symbol)
			*traits_of(scan, symbol) |= TRAIT_UNDECODED;
		vector_each(landing, &landings) {
			mark(scan->flow, landing->pad);
			add_trait(scan, landing->pad, TRAIT_LOOPS_TO_START | TRAIT_BRANCHED_TO);
		}
	}
}

static void find_linker_tables(struct flow *flow, const struct binary *binary)
{
	flow->got_start = UINT64_MAX;
	for (struct section section = { 0 }; binary_next_section(binary, &section);) {
		const uint64_t start = section.header.sh_addr, size = section.header.sh_size;

		if (text_starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt"))
			vector_push(&flow->plts, (struct plt_section){ start, size });
		if (text_starts_with(section.name, ".got")) {
			flow->got_start = MIN(flow->got_start, start);
			flow->got_end = MAX(flow->got_end, start + size);
		}
	}
}

void flow_init(struct flow *flow, const struct binary *binary, const struct symtab *symtab)
{
	uint64_t end = 0;
	GElf_Ehdr header;

	*flow = (struct flow){ .start = UINT64_MAX };
	vector_each(load, &binary->loads) {
		if (load->is_code) {
			flow->start = MIN(flow->start, load->address);
			end = MAX(end, load->address + load->size);
		}
	}
	flow->size = end > flow->start ? MIN(end - flow->start, INT32_MAX) : 0;
	flow->targets_size = flow->size / 8 + 1;
	flow->traits_size = symtab->symbols.count * sizeof(*flow->traits);
	flow->targets = NEW_ARRAY(uint8_t, flow->targets_size);
	flow->traits = NEW_ARRAY(uint16_t, symtab->symbols.count);
	flow->entry_point = gelf_getehdr(binary->elf, &header) ? header.e_entry : 0;
	flow->init = binary_dynamic_value(binary, DT_INIT);
	flow->fini = binary_dynamic_value(binary, DT_FINI);
	find_linker_tables(flow, binary);
}

void flow_scan(struct flow *flow, const struct binary *binary, const struct symtab *symtab,
	       struct decoder *decoder)
{
	struct scan scan = { flow, binary, symtab, decoder, .patcher = patcher_of(binary) };
	GElf_Ehdr header;

	scan.fixed_addresses = gelf_getehdr(binary->elf, &header) && header.e_type == ET_EXEC;
	vector_each(symbol, &symtab->symbols)
		map_put(&scan.starts, symbol->address,
			(uint32_t)(symbol - symtab->symbols.items) + 1);
	vector_each(symbol, &symtab->symbols)
		scan_function(&scan, symbol);
	follow_tables(&scan);
	scan_sections(&scan);
	relocated_pointers(binary, mark_pointer, &scan);
	mark_landing_pads(&scan);
	map_deinit(&scan.starts);
	vector_deinit(&scan.jump_tables);
	vector_deinit(&scan.sure_tables);
	vector_deinit(&scan.tables);
	vector_deinit(&scan.own_addresses);
	vector_deinit(&scan.constants);
}

void flow_deinit(struct flow *flow)
{
	free(flow->targets);
	free(flow->traits);
	vector_deinit(&flow->plts);
}

enum nameless_kind flow_classify(const struct flow *flow, const struct binary *binary,
				 const struct symtab *symtab, const struct symbol *symbol)
{
	const unsigned traits = flow->traits[symbol - symtab->symbols.items];
	const uint64_t address = symbol->address;

	if (is_in_plt(flow, address) || address == flow->entry_point || address == flow->init ||
	    address == flow->fini)
		return NAMELESS_OTHER;
	if (traits & TRAIT_CALLED)
		return NAMELESS_FUNCTION;

	struct frame_rule rule = frame_rule_at(binary, address);

	if (!(traits & (TRAIT_POINTED_AT | TRAIT_JUMPED_TO)) || traits & TRAIT_BRANCHED_TO ||
	    !frame_rule_is_entry(binary, &rule))
		return NAMELESS_OTHER;
	if (!(traits & TRAIT_JUMPED_TO))
		return NAMELESS_FUNCTION;
	/* Cold parts are not aligned, and GNU's linkers put them before the entry point. */
	return address % FUNCTION_ALIGNMENT || address < flow->entry_point ||
			       (traits & (TRAIT_INTERLOCKED | TRAIT_POINTED_AT)) ==
				       TRAIT_INTERLOCKED ?
		       NAMELESS_UNSURE :
		       NAMELESS_FUNCTION;
}
