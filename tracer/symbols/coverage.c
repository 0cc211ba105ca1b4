#include "symbols/coverage.h"

#include <capstone/capstone.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"

/* A hook ends the prologue, which may call memcpy or a sanitizer first. */
#define LONGEST_PROLOGUE 1024
#define MOST_CALLS_IN_PROLOGUE 3
#define PLT_ENTRY_SIZE 10

static const struct {
	const char *name;
	enum hook_kind kind;
} hooks[] = {
	{ "__cyg_profile_func_enter", HOOKS_CYG },
	/* In a static libc, the two are one function, and may go by either name. */
	{ "__cyg_profile_func_exit", HOOKS_CYG },
	{ "mcount", HOOKS_MCOUNT },
	{ "_mcount", HOOKS_MCOUNT },
	{ "__fentry__", HOOKS_FENTRY },
};

struct scanner {
	struct binary *binary;
	struct map slots, targets; /* addresses of GOT slots and of code, to hook kinds */
	unsigned kinds; /* all that those two hold */
	uint64_t got; /* to which the large code model adds offsets */
	csh capstone;
	cs_insn *instruction;
};

const char *hook_flags(unsigned kinds)
{
	return kinds & HOOKS_CYG    ? "-finstrument-functions" :
	       kinds & HOOKS_MCOUNT ? "-pg" :
				      "-pg -mfentry";
}

static unsigned kind_named(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(hooks); i++)
		if (!strcmp(name, hooks[i].name))
			return hooks[i].kind;
	return 0;
}

static void find_slots_in(struct scanner *scanner, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf *elf = scanner->binary->elf;
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		unsigned kind =
			index && gelf_getsym(symbols, index, &symbol) ?
				kind_named(elf_strptr(elf, table_header.sh_link, symbol.st_name)) :
				0;

		if (kind)
			map_put(&scanner->slots, relocation.r_offset, kind);
		scanner->kinds |= kind;
	}
}

static void find_hooks(struct scanner *scanner, const struct symtab *symtab)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(scanner->binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    header.sh_flags & SHF_ALLOC)
			find_slots_in(scanner, section, &header);
	scanner->got = binary_dynamic_value(scanner->binary, DT_PLTGOT);
	/* A static program has the hooks themselves. */
	vector_each(symbol, &symtab->symbols) {
		unsigned kind = kind_named(symbol_name(symtab, symbol));

		if (kind)
			map_put(&scanner->targets, symbol->address, kind);
		scanner->kinds |= kind;
	}
}

/* The hook that an operand of the last decoded instruction names, other than through the PLT. */
static unsigned operand_hook(const struct scanner *scanner, int index)
{
	const cs_insn *instruction = scanner->instruction;
	const cs_x86_op *operand = &instruction->detail->x86.operands[index];

	if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
		return map_get(&scanner->slots, instruction->address + instruction->size +
							(uint64_t)operand->mem.disp);
	return operand->type == X86_OP_IMM ? map_get(&scanner->targets, (uint64_t)operand->imm) : 0;
}

static unsigned plt_hook(struct scanner *scanner, uint64_t address)
{
	size_t size = (size_t)2 * PLT_ENTRY_SIZE;
	const uint8_t *code = binary_bytes(scanner->binary, address, size);

	if (!code)
		code = binary_bytes(scanner->binary, address, size = 6);
	/* Linkers put an endbr64, a move or both before the jump. */
	for (int i = 0;
	     code && i < 3 &&
	     cs_disasm_iter(scanner->capstone, &code, &size, &address, scanner->instruction);
	     i++)
		if (scanner->instruction->id == X86_INS_JMP)
			return scanner->instruction->detail->x86.operands[0].type == X86_OP_MEM ?
				       operand_hook(scanner, 0) :
				       0;
	return 0;
}

/* The hook that the last decoded instruction calls, or loads for a call through a register. */
static unsigned instruction_hook(struct scanner *scanner)
{
	unsigned id = scanner->instruction->id;

	if (id != X86_INS_CALL && id != X86_INS_MOV && id != X86_INS_MOVABS)
		return 0;

	const cs_x86_op operand = scanner->instruction->detail->x86.operands[id != X86_INS_CALL];
	unsigned kind = operand_hook(scanner, id != X86_INS_CALL);

	if (kind || id == X86_INS_MOV || operand.type != X86_OP_IMM)
		return kind;
	kind = plt_hook(scanner, (uint64_t)operand.imm);
	if (kind || id == X86_INS_CALL)
		return kind;
	return map_get(&scanner->slots, scanner->got + (uint64_t)operand.imm) ?:
		       plt_hook(scanner, scanner->got + (uint64_t)operand.imm);
}

static unsigned function_hooks(struct scanner *scanner, const struct symbol *symbol)
{
	size_t size = MIN(symbol->size, LONGEST_PROLOGUE);
	uint64_t address = symbol->address;
	const uint8_t *code = binary_bytes(scanner->binary, address, size);
	unsigned found = 0, other_calls = 0;

	/* With two styles, the __cyg hook comes second. */
	while (code && found != scanner->kinds && !(found & HOOKS_CYG) &&
	       other_calls <= MOST_CALLS_IN_PROLOGUE &&
	       cs_disasm_iter(scanner->capstone, &code, &size, &address, scanner->instruction)) {
		bool is_call = scanner->instruction->id == X86_INS_CALL;
		unsigned kind = instruction_hook(scanner);

		found |= kind;
		other_calls += is_call && !kind;
	}
	return found;
}

/* The entry point and the PLT, which a stripped file's unwind tables list like any function. */
static bool is_linkers(const struct binary *binary, uint64_t address)
{
	GElf_Ehdr file;
	GElf_Shdr header;
	size_t names;

	if (!gelf_getehdr(binary->elf, &file) || elf_getshdrstrndx(binary->elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_addr == address &&
		    text_starts_with(elf_strptr(binary->elf, names, header.sh_name) ?: "", ".plt"))
			return true;
	return address == file.e_entry;
}

/* In namespace std, or in a reserved one such as __gnu_cxx or __sanitizer. */
static bool is_cxx_runtime(const char *name)
{
	if (!text_starts_with(name, "_Z"))
		return false;
	name += strspn(name, "_ZNKLGTt");
	return *name == 'S' || text_starts_with(name + strspn(name, "0123456789"), "__");
}

/* Whether a function without hooks would lack them whatever the flags: the tools supplied it. */
static bool is_supplied(const struct binary *binary, const struct symtab *symtab,
			const struct symbol *symbol)
{
	static const char *const names[] = { "_start",	      "_init",
					     "_fini",	      "_dl_relocate_static_pie",
					     "atexit",	      "at_quick_exit",
					     "pthread_atfork" };
	/* Reserved names, like libgcc's; static initialisers; thunks; TLS wrappers. */
	static const char *const prefixes[] = { "__",	"_GLOBAL__", "_sub_I_", "_sub_D_", "asan.",
						"_ZTh", "_ZTv",	     "_ZTc",	"_ZTW",	   "_ZTH" };
	/* gcc splits a function after it has put the __cyg hooks in. */
	static const char *const parts[] = { ".part.", "$plt" };
	const char *name = symbol_name(symtab, symbol);
	const char *unit = symbol_unit(symtab, symbol);
	bool supplied =
		symbol->size <= 1 || is_cxx_runtime(name) || (*unit && !unit_is_source(unit));

	for (size_t i = 0; i < COUNT_OF(names); i++)
		supplied |= !strcmp(name, names[i]);
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		supplied |= text_starts_with(name, prefixes[i]);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		supplied |= strstr(name, parts[i]) != NULL;
	return supplied || (!*name && is_linkers(binary, symbol->address));
}

void coverage_init(struct coverage *coverage, struct binary *binary, const struct symtab *symtab,
		   size_t limit)
{
	struct scanner scanner = { .binary = binary };
	size_t step = limit ? symtab->symbols.count / limit + 1 : 1;

	*coverage = (struct coverage){ 0 };
	find_hooks(&scanner, symtab);
	if (scanner.kinds) {
		must(cs_open(CS_ARCH_X86, CS_MODE_64, &scanner.capstone) ? NULL : &scanner);
		cs_option(scanner.capstone, CS_OPT_DETAIL, CS_OPT_ON);
		scanner.instruction = must(cs_malloc(scanner.capstone));
	}
	for (size_t i = 0; symtab->symbols.items && i < symtab->symbols.count; i += step) {
		struct covered_function function = { .symbol = &symtab->symbols.items[i] };

		/* A cold part may call the hook of a function that was inlined there. */
		if (strstr(symbol_name(symtab, function.symbol), ".cold"))
			continue;
		function.hooks =
			scanner.instruction ? function_hooks(&scanner, function.symbol) : 0;
		if (!function.hooks && is_supplied(binary, symtab, function.symbol))
			continue;
		coverage->hooks |= function.hooks;
		coverage->instrumented += function.hooks != 0;
		vector_push(&coverage->functions, function);
	}
	if (scanner.instruction) {
		cs_free(scanner.instruction, 1);
		cs_close(&scanner.capstone);
	}
	map_deinit(&scanner.slots);
	map_deinit(&scanner.targets);
}

void coverage_deinit(struct coverage *coverage)
{
	vector_deinit(&coverage->functions);
}
