#include "symbols/unwind.h"

#include <dwarf.h>

#include "symbols/decoder.h"

#define HEADER_SIZE 12
#define ROW_SIZE 8
/* An FDE holds its length, its CIE, its start and then its size. */
#define FDE_SIZE_OFFSET 12
#define MAX_REMEMBERED_RULES 32768

struct unwind_table unwind_table_of(const struct binary *binary)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct unwind_table table = { .binary = binary };
	GElf_Phdr segment;

	if (!binary_find_segment(binary, PT_GNU_EH_FRAME, &segment))
		return table;

	struct cursor bytes = binary_rest(binary, segment.p_vaddr);

	if (cursor_left(&bytes) < HEADER_SIZE || memcmp(bytes.at, usual, sizeof(usual)) != 0)
		return table;
	take_part(&bytes, HEADER_SIZE - sizeof(uint32_t));

	uint64_t count = take_fixed(&bytes, sizeof(uint32_t));

	table.address = segment.p_vaddr;
	table.rows = bytes.at;
	table.count = count <= cursor_left(&bytes) / ROW_SIZE ? count : 0;
	return table;
}

static uint64_t cell(const struct unwind_table *table, size_t row, size_t column)
{
	int32_t offset;

	memcpy(&offset, table->rows + row * ROW_SIZE + column * sizeof(offset), sizeof(offset));
	return table->address + (uint64_t)offset;
}

struct unwind_entry unwind_entry_at(const struct unwind_table *table, size_t index)
{
	struct unwind_entry entry = { .start = cell(table, index, 0),
				      .address = cell(table, index, 1) };
	struct cursor size = binary_rest(table->binary, entry.address + FDE_SIZE_OFFSET);

	entry.size = (uint32_t)take_fixed(&size, sizeof(entry.size));
	return entry;
}

struct unwind_entry unwind_find(const struct unwind_table *table, uint64_t address)
{
	size_t row = 0;

	if (!table->count)
		return (struct unwind_entry){ 0 };
	for (size_t left = table->count; left > 1; left -= left / 2)
		row += cell(table, row + left / 2, 0) <= address ? left / 2 : 0;

	struct unwind_entry entry = unwind_entry_at(table, row);

	return address - entry.start < entry.size ? entry : (struct unwind_entry){ 0 };
}

/* A cursor that knows its address, since some encodings are relative to it. */
struct table_reader {
	struct cursor bytes;
	const uint8_t *start;
	uint64_t address;
};

static struct table_reader reader_at(const struct binary *binary, uint64_t address)
{
	struct cursor bytes = binary_rest(binary, address);

	return (struct table_reader){ bytes, bytes.at, address };
}

static uint64_t take_encoded(struct table_reader *reader, uint8_t encoding)
{
	uint64_t here = reader->address + (uint64_t)(reader->bytes.at - reader->start), value = 0;
	unsigned relation = encoding & 0x70;

	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		value = take_leb128(&reader->bytes, encoding & DW_EH_PE_signed);
		break;
	case DW_EH_PE_udata4:
		value = take_fixed(&reader->bytes, 4);
		break;
	case DW_EH_PE_sdata4:
		value = (uint64_t)(int32_t)take_fixed(&reader->bytes, 4);
		break;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value = take_fixed(&reader->bytes, 8);
		break;
	default:
		reader->bytes.overrun = true;
	}
	reader->bytes.overrun |= relation && relation != DW_EH_PE_pcrel;
	return value && relation ? here + value : value;
}

struct encodings {
	uint8_t pointers, landings;
	bool readable;
};

static struct encodings read_cie(const struct binary *binary, uint64_t address)
{
	struct table_reader reader = reader_at(binary, address + 8);
	struct encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit, true };
	uint8_t version = take_byte(&reader.bytes);
	const char *letters = take_string(&reader.bytes);

	if (!strchr(letters, 'L'))
		return encodings;
	take_varint(&reader.bytes);
	take_leb128(&reader.bytes, true);
	if (version == 1)
		take_byte(&reader.bytes);
	else
		take_varint(&reader.bytes);
	for (; *letters; letters++) {
		if (*letters == 'z')
			take_varint(&reader.bytes);
		else if (*letters == 'P')
			take_encoded(&reader, take_byte(&reader.bytes));
		else if (*letters == 'L')
			encodings.landings = take_byte(&reader.bytes);
		else if (*letters == 'R')
			encodings.pointers = take_byte(&reader.bytes);
	}
	encodings.readable = !reader.bytes.overrun;
	return encodings;
}

static bool read_call_sites(struct table_reader reader, uint64_t start, landing_list *landings)
{
	uint8_t encoding = take_byte(&reader.bytes);
	uint64_t pads = encoding == DW_EH_PE_omit ? start : take_encoded(&reader, encoding);

	if (take_byte(&reader.bytes) != DW_EH_PE_omit)
		take_varint(&reader.bytes);
	encoding = take_byte(&reader.bytes);
	if (reader.bytes.overrun)
		return false;
	reader.bytes = take_counted(&reader.bytes);
	while (cursor_left(&reader.bytes) && !reader.bytes.overrun) {
		uint64_t first = start + take_encoded(&reader, encoding);
		uint64_t end = first + take_encoded(&reader, encoding);
		uint64_t pad = take_encoded(&reader, encoding);
		const uint64_t action = take_varint(&reader.bytes);

		if (pad)
			vector_push(landings, (struct landing){ first, end, pads + pad, action });
	}
	return !reader.bytes.overrun;
}

bool unwind_landings(const struct binary *binary, const struct unwind_entry *entry,
		     landing_list *landings)
{
	if (!entry->address)
		return true;

	struct table_reader reader = reader_at(binary, entry->address + 4);
	struct encodings encodings =
		read_cie(binary, entry->address + 4 - take_fixed(&reader.bytes, 4));

	if (!encodings.readable || encodings.landings == DW_EH_PE_omit)
		return encodings.readable;
	take_encoded(&reader, encodings.pointers);
	take_encoded(&reader, encodings.pointers & 0x0f);
	take_varint(&reader.bytes);

	uint64_t table = take_encoded(&reader, encodings.landings);

	return !reader.bytes.overrun &&
	       (!table || read_call_sites(reader_at(binary, table), entry->start, landings));
}

bool unwind_has_bare_personality(const struct binary *binary, const struct unwind_entry *entry)
{
	struct cursor fde = binary_rest(binary, entry->address + 4);
	struct cursor cie = binary_rest(binary, entry->address + 4 - take_fixed(&fde, 4) + 8);

	take_byte(&cie);

	const char *letters = take_string(&cie);

	return strchr(letters, 'P') && !strchr(letters, 'L');
}

static void read_rule(const struct machine *machine, Dwarf_Frame *frame, Dwarf_Addr bias,
		      struct frame_rule *rule)
{
	Dwarf_Op space[3], *cfa, *saved;
	size_t cfa_length, saved_length;
	bool signal;
	int column = dwarf_frame_info(frame, &rule->start, &rule->end, &signal);

	rule->start += bias;
	rule->end += bias;
	rule->known = true;
	if (signal || dwarf_frame_cfa(frame, &cfa, &cfa_length) ||
	    dwarf_frame_register(frame, column, space, &saved, &saved_length) || cfa_length != 1 ||
	    cfa->atom != DW_OP_bregx)
		return;

	bool is_saved = saved_length == 2 && saved[0].atom == DW_OP_call_frame_cfa &&
			saved[1].atom == DW_OP_plus_uconst;
	int64_t place = is_saved ? (int64_t)saved[1].number : 0;

	/* libdw gives no operations, and no array for them, for a register that is unchanged. */
	rule->in_register = machine->has_link_register && !saved;
	rule->usual = machine->has_link_register ? is_saved || rule->in_register : place == -8;
	rule->base = cfa->number == machine->dwarf_stack_pointer ? machine->stack_pointer :
		     cfa->number == machine->dwarf_frame_pointer ? machine->frame_pointer :
								   REGISTER_NONE;
	rule->offset = (int64_t)cfa->number2 + place;
	rule->frame_top = (int64_t)cfa->number2;
}

bool frame_rule_is_entry(const struct binary *binary, const struct frame_rule *rule)
{
	return rule->usual && rule->base == binary->machine->stack_pointer && !rule->offset &&
	       rule->in_register == binary->machine->has_link_register;
}

struct frame_rule frame_rule_at(const struct binary *binary, uint64_t address)
{
	static Dwarf_CFI *(*const sources[])(Dwfl_Module *, Dwarf_Addr *) = {
		dwfl_module_eh_cfi,
		dwfl_module_dwarf_cfi,
	};
	struct frame_rule rule = { .start = address, .end = address + 1 };

	for (size_t i = 0; i < COUNT_OF(sources) && !rule.known; i++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		Dwarf_Addr bias;
		Dwarf_CFI *rules = sources[i](binary->module, &bias);

		if (rules && !dwarf_cfi_addrframe(rules, address - bias, &frame))
			read_rule(binary->machine, frame, bias, &rule);
	}
	return rule;
}

Dwarf_Frame *frame_rules_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame **rules = keyed_find(&binary->frame_rules, address);
	Dwarf_Addr bias;

	if (rules)
		return *rules;
	if (binary->frame_rules.count == MAX_REMEMBERED_RULES)
		binary_forget_frame_rules(binary);
	rules = keyed_get(&binary->frame_rules, address);
	if (binary_changed(binary))
		return NULL;

	Dwarf_CFI *table = dwfl_module_eh_cfi(binary->module, &bias);

	if ((!table || dwarf_cfi_addrframe(table, address - bias, rules)) &&
	    binary_find_section(binary, ".debug_frame").handle &&
	    (table = dwfl_module_dwarf_cfi(binary->module, &bias)))
		dwarf_cfi_addrframe(table, address - bias, rules);
	return *rules;
}
