#include "symbols/function_scan.h"

#include <dwarf.h>

#include "base/bytes.h"
#include "symbols/dies.h"

/* Compilers number a unit's abbreviations from 1, so a higher code is damage. */
#define MAX_CODES (1 << 20)

/*
 * A run of attributes of a fixed total size, and then one whose size has to be read; or none, if
 * form is 0.
 */
struct attribute_run {
	uint32_t fixed, form;
	bool is_sibling;
};

/* How to step over the entries that have one abbreviation. */
struct layout {
	uint32_t first_run; /* counted from 1; 0 until it is needed */
	bool is_function;
};

struct scanner {
	bool is_thorough;
	uint8_t address_size, offset_size;
	Dwarf_Half version;
	const uint8_t *start; /* of the unit's header */
	VECTOR(struct layout) layouts; /* by code */
	VECTOR(struct attribute_run) runs;
};

/* Returns a negative number if the size varies, or the form is unknown. */
static int size_of_form(const struct scanner *scanner, unsigned form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
		return 2;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return (int)form - DW_FORM_strx1 + 1;
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		return (int)form - DW_FORM_addrx1 + 1;
	case DW_FORM_addr:
		return scanner->address_size;
	case DW_FORM_ref_addr:
		return scanner->version == 2 ? scanner->address_size : scanner->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return scanner->offset_size;
	default:
		return -1;
	}
}

/* Returns false if the form is unknown. */
static bool skip_varying(const struct scanner *scanner, struct cursor *bytes, unsigned form)
{
	if (form == DW_FORM_indirect)
		form = (unsigned)take_varint(bytes);
	switch (form) {
	case DW_FORM_string:
		take_string(bytes);
		return true;
	case DW_FORM_exprloc:
	case DW_FORM_block:
		take_counted(bytes);
		return true;
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		take_part(bytes, take_fixed(bytes, form == DW_FORM_block1 ? 1 :
						   form == DW_FORM_block2 ? 2 :
									    4));
		return true;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		/* A constant of 128 bits is too long for take_varint. */
		while (take_byte(bytes) & 0x80)
			;
		return true;
	default:
		take_part(bytes, (uint64_t)size_of_form(scanner, form));
		return !bytes->overrun;
	}
}

static bool learn_layout(struct scanner *scanner, struct layout *layout, Dwarf_Die *die)
{
	const int tag = dwarf_tag(die);
	const bool skips_children =
		!scanner->is_thorough && !tag_is_namespace(tag) && tag != DW_TAG_compile_unit;
	struct attribute_run run = { 0 };
	unsigned name, form;

	if (tag <= 0)
		return false;
	layout->first_run = (uint32_t)scanner->runs.count + 1;
	for (size_t i = 0; !dwarf_getabbrevattr(die->abbrev, i, &name, &form, NULL); i++) {
		const int size = size_of_form(scanner, form);

		layout->is_function |=
			tag == DW_TAG_subprogram && (name == DW_AT_low_pc || name == DW_AT_ranges);
		run.is_sibling |= skips_children && name == DW_AT_sibling && form == DW_FORM_ref4;
		if (run.is_sibling)
			continue;
		if (size >= 0) {
			run.fixed += (uint32_t)size;
			continue;
		}
		run.form = form;
		vector_push(&scanner->runs, run);
		run = (struct attribute_run){ 0 };
	}
	vector_push(&scanner->runs, run);
	return true;
}

/*
 * Leaves the bytes at the entry's first child, or at its sibling. Returns false if they are
 * damaged.
 */
static bool skip_entry(const struct scanner *scanner, const struct layout *layout,
		       struct cursor *bytes)
{
	const struct attribute_run *run = &scanner->runs.items[layout->first_run - 1];

	for (take_part(bytes, run->fixed); run->form; take_part(bytes, (++run)->fixed))
		if (!skip_varying(scanner, bytes, run->form))
			return false;
	if (run->is_sibling) {
		const uint64_t sibling = take_fixed(bytes, sizeof(uint32_t));

		take_part(bytes, sibling - (uint64_t)(bytes->at - scanner->start));
	}
	return !bytes->overrun;
}

/* Returns the bytes from the unit's own entry to its end, or none. */
static struct cursor begin(struct scanner *scanner, Dwarf_Die *unit)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
	const Dwarf_Off first = dwarf_dieoffset(unit), header_size = dwarf_cuoffset(unit);
	Dwarf_Off next;
	Dwarf_Die last;

	/* A damaged length may reach past the section, where libdw knows no address. */
	if (dwarf_next_unit(dwarf, first - header_size, &next, NULL, &scanner->version, NULL,
			    &scanner->address_size, &scanner->offset_size, NULL, NULL) ||
	    next <= first || !dwarf_offdie(dwarf, next - 1, &last) || last.cu != unit->cu)
		return cursor_over(NULL, 0);
	scanner->start = (const uint8_t *)unit->addr - header_size;
	return cursor_over(unit->addr, next - first);
}

bool scan_functions(Dwarf_Die *unit, bool is_thorough, function_visitor *visit, void *context)
{
	struct scanner scanner = { .is_thorough = is_thorough };
	struct cursor bytes = begin(&scanner, unit);
	bool continues = true;

	while (continues && cursor_left(&bytes)) {
		Dwarf_Die die = { .addr = (void *)bytes.at, .cu = unit->cu };
		const uint64_t code = take_varint(&bytes);

		if (!code) /* This ends a list of children. */
			continue;
		if (code >= MAX_CODES)
			break;
		vector_grow(&scanner.layouts, code + 1);

		struct layout *layout = &scanner.layouts.items[code];

		if ((!layout->first_run && !learn_layout(&scanner, layout, &die)) ||
		    !skip_entry(&scanner, layout, &bytes))
			break;
		continues = !layout->is_function || visit(context, &die);
	}
	vector_deinit(&scanner.layouts);
	vector_deinit(&scanner.runs);
	return continues;
}
