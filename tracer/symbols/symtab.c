#include "symbols/symtab.h"

#include <sys/param.h>

#include "symbols/decoder.h"
#include "symbols/imports.h"
#include "symbols/unwind.h"

/* An ifunc's address is that of its resolver, whose own name is the better one there. */
#define RANK_IFUNC (2 * RANK_LOCAL)
#define RANK_UNNAMED (UINT32_MAX - 1)
#define RANK_VARIANT UINT32_MAX
/* The radix sort leaves the lowest bits of addresses to qsort. */
#define NEAR_BITS 5
#define DIGIT_BITS 11

static uint32_t add_string(struct symtab *symtab, const char *text, size_t length)
{
	size_t offset = symtab->strings.count;

	put_bytes(&symtab->strings, text, length);
	vector_push(&symtab->strings, '\0');
	return (uint32_t)offset;
}

/* Prefers the name that a programmer would have written: malloc, not __libc_malloc. */
static uint32_t rank_alias(const char *name, size_t length, const GElf_Sym *symbol)
{
	size_t underscores = strspn(name, "_");

	return (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? RANK_LOCAL : 0) |
	       (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? RANK_IFUNC : 0) |
	       (uint32_t)MIN(underscores, 255) << 16 | (uint32_t)MIN(length, 65535);
}

/* The toolchain's libraries have no source names left, and go by their object files. */
bool unit_is_source(const char *name)
{
	const char *extension = strrchr(name, '.');

	return extension && strcmp(extension, ".o") != 0 && strcmp(extension, ".oS") != 0 &&
	       strcmp(name, "crtstuff.c") != 0;
}

/* "$x" or "$d", perhaps with a dot and more. */
static bool is_mapping(const char *name)
{
	return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

/* C++ makes inline functions weak, and those may be folded like any other. */
static bool is_synonym(const char *name, const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ||
	       (GELF_ST_BIND(symbol->st_info) == STB_WEAK && strncmp(name, "_Z", 2) != 0);
}

static void add_named(struct symtab *symtab, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);
	uint32_t unit = 0;
	bool has_locals = false;

	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
		int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;

		if (type == STT_FILE) {
			unit = add_string(symtab, name, strlen(name));
			symtab->source_files += unit_is_source(name);
		}
		/* Mapping symbols in sections that are not loaded have offsets for addresses. */
		if (name && type == STT_NOTYPE && is_mapping(name) && section != (GElf_Word)-1)
			vector_push(&symtab->mappings,
				    (struct mapping_symbol){ address, name[1] == 'd' });
		/* An undefined function has an address when a PLT entry stands for it. */
		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !symbol.st_value)
			continue;

		size_t length = strcspn(name, "@");
		struct symbol function = {
			.address = address,
			.size = (uint32_t)MAX(symbol.st_size, 1),
			.name = add_string(symtab, name, length),
			.unit = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : 0,
			.rank = rank_alias(name, length, &symbol),
			.is_synonym = is_synonym(name, &symbol),
		};

		has_locals |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
		vector_push(&symtab->symbols, function);
	}
	symtab->stripped = !unit || !has_locals;
}

static void add_unnamed(struct symtab *symtab, const struct binary *binary)
{
	struct unwind_table table = unwind_table_of(binary);

	for (size_t i = 0; i < table.count; i++) {
		struct unwind_entry entry = unwind_entry_at(&table, i);

		if (entry.size)
			vector_push(&symtab->symbols, (struct symbol){ .address = entry.start,
								       .size = entry.size,
								       .rank = RANK_UNNAMED });
	}
}

/* The address that an instruction puts in a register, if it may be a function's; or 0. */
static uint64_t address_taken(const struct symtab *symtab, const import_list *imports,
			      const struct instruction *instruction)
{
	if (instruction->kind == INSTRUCTION_ADDRESS)
		return instruction->memory;
	if (instruction->kind == INSTRUCTION_CONSTANT)
		return instruction->constant;
	if (instruction->kind == INSTRUCTION_CALL)
		return 0;
	vector_each(import, imports) {
		const struct symbol *exported = import->slot == instruction->memory ?
							symtab_lookup(symtab, import->name) :
							NULL;

		if (exported)
			return exported->address;
	}
	return 0;
}

/* Gives an ifunc's name to each function whose address its resolver takes. */
static void add_variants(struct symtab *symtab, const struct binary *binary)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	AUTO_FREE import_list imports = { 0 };

	for (size_t i = 0, count = symtab->symbols.count; i < count; i++) {
		const struct symbol ifunc = symtab->symbols.items[i];

		if (ifunc.rank < RANK_IFUNC || ifunc.rank == RANK_UNNAMED)
			continue;
		if (!imports.items)
			imports = imports_of(binary);

		struct code code = code_at(binary, ifunc.address, ifunc.size);

		for (struct instruction next; decode_next(&decoder, &code, &next);) {
			struct symbol variant = { .address = address_taken(symtab, &imports, &next),
						  .name = ifunc.name,
						  .rank = RANK_VARIANT,
						  .is_synonym = true };

			if (variant.address)
				vector_push(&symtab->symbols, variant);
		}
	}
}

/* Makes aliases of the symbols that follow the first at its address. */
static void add_aliases(struct symtab *symtab, struct symbol *first, const struct symbol *end)
{
	const size_t start = symtab->aliases.count;

	for (int synonyms = 0; synonyms <= 1; synonyms++) {
		for (const struct symbol *other = first + 1; other < end; other++) {
			const char *name = symbol_name(symtab, other);

			first->size = MAX(first->size, other->size);
			if (other->is_synonym == synonyms && *name &&
			    other->name != other[-1].name &&
			    strcmp(name, symbol_name(symtab, first)) != 0)
				vector_push(&symtab->aliases, (char *)name);
		}
		if (!synonyms)
			first->peers = (uint16_t)MIN(symtab->aliases.count - start, UINT16_MAX);
	}
	if (symtab->aliases.count > start) {
		first->aliases = (uint32_t)start;
		vector_push(&symtab->aliases, NULL);
	}
}

/* Leaves one symbol at each address. No string may be added after this. */
static void merge_aliases(struct symtab *symtab)
{
	struct symbol *symbols = symtab->symbols.items;
	size_t kept = 0;

	vector_push(&symtab->aliases, NULL);
	for (size_t first = 0, end; first < symtab->symbols.count; first = end) {
		for (end = first + 1;
		     end < symtab->symbols.count && symbols[end].address == symbols[first].address;)
			end++;
		/* A resolver takes the addresses of data too. */
		if (symbols[first].rank == RANK_VARIANT)
			continue;
		add_aliases(symtab, &symbols[first], &symbols[end]);
		symbols[kept++] = symbols[first];
	}
	symtab->symbols.count = kept;
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->address, b->address)	 ?:
		       COMPARE(a->rank, b->rank) ?:
						   COMPARE(a->name, b->name);
}

/* Keeps the order of symbols whose addresses have the same digit. */
static void sort_by_digit(struct symbol *to, const struct symbol *from, size_t count,
			  unsigned shift)
{
	const size_t mask = (1 << DIGIT_BITS) - 1;
	size_t starts[(1 << DIGIT_BITS) + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from[i].address >> shift & mask) + 1]++;
	for (size_t digit = 1; digit <= mask; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].address >> shift & mask]++] = from[i];
}

/* The program waits for this, and qsort alone would take as long as reading the symbols does. */
static void sort_symbols(struct symtab *symtab)
{
	const size_t count = symtab->symbols.count;
	struct symbol *symbols = symtab->symbols.items, *spare = NEW_ARRAY(struct symbol, count);
	uint64_t differing = 0;

	for (size_t i = 0; i < count; i++)
		differing |= symbols[i].address ^ symbols->address;
	for (unsigned shift = NEAR_BITS; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		struct symbol *sorted = spare;

		sort_by_digit(sorted, symbols, count, shift);
		spare = symbols;
		symbols = sorted;
	}
	free(spare);
	symtab->symbols.items = symbols;
	symtab->symbols.capacity = count;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count &&
		       !((symbols[end].address ^ symbols[first].address) >> NEAR_BITS))
			end++;
		if (end - first > 1)
			qsort(symbols + first, end - first, sizeof(*symbols), by_address);
	}
}

/* Where empty data shares its address with code, the code comes last. */
static int by_mapped_address(const void *left, const void *right)
{
	const struct mapping_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(b->is_data, a->is_data);
}

void symtab_init(struct symtab *symtab, struct binary *binary)
{
	*symtab = (struct symtab){ 0 };
	add_string(symtab, "", 0);
	add_named(symtab, binary->module);
	if (symtab->stripped)
		add_unnamed(symtab, binary);
	add_variants(symtab, binary);
	sort_symbols(symtab);
	vector_sort(&symtab->mappings, by_mapped_address);
	merge_aliases(symtab);
}

void symtab_deinit(struct symtab *symtab)
{
	vector_deinit(&symtab->symbols);
	vector_deinit(&symtab->strings);
	vector_deinit(&symtab->aliases);
	vector_deinit(&symtab->mappings);
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab->symbols.items;

	if (!symtab->symbols.count)
		return NULL;
	for (size_t left = symtab->symbols.count; left > 1; left -= left / 2)
		symbol += symbol[left / 2].address <= address ? left / 2 : 0;
	return address - symbol->address < symbol->size ? symbol : NULL;
}

bool symtab_is_data(const struct symtab *symtab, uint64_t address)
{
	const struct mapping_symbol *mapping = symtab->mappings.items;

	for (size_t left = symtab->mappings.count; left > 1; left -= left / 2)
		mapping += mapping[left / 2].address <= address ? left / 2 : 0;
	return mapping && mapping->address <= address && mapping->is_data;
}

const struct symbol *symtab_lookup(const struct symtab *symtab, const char *name)
{
	vector_each(symbol, &symtab->symbols)
		if (!strcmp(symbol_name(symtab, symbol), name))
			return symbol;
	return NULL;
}

bool is_resolver(const struct binary *binary, uint64_t address)
{
	int count = dwfl_module_getsymtab(binary->module);
	GElf_Sym symbol;
	GElf_Addr found;

	for (int i = 1; i < count; i++)
		if (dwfl_module_getsym_info(binary->module, i, &symbol, &found, NULL, NULL, NULL) &&
		    found == address && GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			return true;
	return false;
}
