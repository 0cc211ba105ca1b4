#include "symbols/imports.h"

struct relocations {
	uint64_t address; /* of the next relocation */
	struct cursor bytes;
};

static struct relocations relocations_at(const struct binary *binary, int64_t tag, int64_t size_tag)
{
	uint64_t address = binary_dynamic_value(binary, tag);
	struct cursor rest = binary_rest(binary, address);
	bool readable = address && gelf_getclass(binary->elf) == ELFCLASS64;

	return (struct relocations){
		address, take_part(&rest, readable ? binary_dynamic_value(binary, size_tag) : 0)
	};
}

static bool take_relocation(struct relocations *table, Elf64_Rela *relocation)
{
	if (cursor_left(&table->bytes) < sizeof(*relocation))
		return false;
	memcpy(relocation, take_part(&table->bytes, sizeof(*relocation)).at, sizeof(*relocation));
	table->address += sizeof(*relocation);
	return true;
}

static Elf64_Sym symbol_of(const struct binary *binary, uint64_t symbols,
			   const Elf64_Rela *relocation)
{
	Elf64_Sym symbol = { 0 };
	const uint8_t *bytes = binary_bytes(
		binary, symbols + ELF64_R_SYM(relocation->r_info) * sizeof(symbol), sizeof(symbol));

	if (bytes)
		memcpy(&symbol, bytes, sizeof(symbol));
	return symbol;
}

static void add_imports(import_list *imports, const struct binary *binary, struct relocations table,
			unsigned type)
{
	const struct machine *machine = binary->machine;
	uint64_t symbols = binary_dynamic_value(binary, DT_SYMTAB);
	uint64_t strings = binary_dynamic_value(binary, DT_STRTAB);

	for (Elf64_Rela relocation; take_relocation(&table, &relocation);) {
		if (ELF64_R_TYPE(relocation.r_info) != type)
			continue;

		Elf64_Sym symbol = symbol_of(binary, symbols, &relocation);
		struct import import = {
			.slot = relocation.r_offset,
			.relocation = type == machine->relocations.jump_slot ?
					      table.address - sizeof(relocation) :
					      0,
			.name_address = strings + symbol.st_name,
			.name = binary_string(binary, strings + symbol.st_name),
		};

		if (*import.name && ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
			vector_push(imports, import);
	}
}

import_list imports_of(const struct binary *binary)
{
	import_list imports = { 0 };

	add_imports(&imports, binary, relocations_at(binary, DT_RELA, DT_RELASZ),
		    binary->machine->relocations.glob_dat);
	add_imports(&imports, binary, relocations_at(binary, DT_JMPREL, DT_PLTRELSZ),
		    binary->machine->relocations.jump_slot);
	return imports;
}

bool imports_name(const import_list *imports, const char *name)
{
	vector_each(import, imports)
		if (!strcmp(import->name, name))
			return true;
	return false;
}

void relocated_pointers(const struct binary *binary, void (*found)(void *context, uint64_t address),
			void *context)
{
	struct relocations table = relocations_at(binary, DT_RELA, DT_RELASZ);
	uint64_t symbols = binary_dynamic_value(binary, DT_SYMTAB);

	for (Elf64_Rela relocation; take_relocation(&table, &relocation);) {
		uint64_t addend = (uint64_t)relocation.r_addend;

		if (ELF64_R_TYPE(relocation.r_info) == binary->machine->relocations.relative)
			found(context, addend);
		else if (ELF64_R_TYPE(relocation.r_info) == binary->machine->relocations.absolute)
			found(context, symbol_of(binary, symbols, &relocation).st_value + addend);
	}
}

uint64_t export_entry(const struct binary *binary, const char *name)
{
	uint64_t strings = binary_dynamic_value(binary, DT_STRTAB);

	for (struct section section = { 0 }; binary_next_section(binary, &section);) {
		Elf_Data *data = section.header.sh_type == SHT_DYNSYM ?
					 elf_getdata(section.handle, NULL) :
					 NULL;
		GElf_Sym symbol;

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
			if (symbol.st_shndx != SHN_UNDEF &&
			    !strcmp(binary_string(binary, strings + symbol.st_name), name))
				return section.header.sh_addr + (uint64_t)i * sizeof(Elf64_Sym);
	}
	return 0;
}

uint64_t export_address(const struct binary *binary, const char *name)
{
	const uint64_t entry = export_entry(binary, name);
	struct cursor value = binary_rest(binary, entry + offsetof(Elf64_Sym, st_value));

	return entry ? take_fixed(&value, sizeof(uint64_t)) : 0;
}
