#include "values/dwarf/variables.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/demangle/demangle.h"

struct variable {
	uint64_t address, size;
	size_t symbol; /* offset in the strings */
	size_t underscores; /* leading ones; of several aliases, the one with the fewest wins */
	char *name; /* once it has been asked for */
};

struct variables {
	VECTOR(struct variable) all;
	byte_buffer strings;
};

static int by_address(const void *left, const void *right)
{
	const struct variable *a = left, *b = right;

	return COMPARE(a->address, b->address)		       ?:
		       COMPARE(b->underscores, a->underscores) ?:
								 COMPARE(b->symbol, a->symbol);
}

/*
 * The length of the name without a version, and without what compilers add to tell static variables
 * apart.
 */
static size_t own_length(const char *symbol)
{
	size_t length = strcspn(symbol, "@");

	for (const char *dot = symbol; (dot = strchr(dot + 1, '.')) && dot < symbol + length;)
		if (isdigit((unsigned char)dot[1]) || text_starts_with(dot, ".llvm.") ||
		    text_starts_with(dot, ".lto_priv."))
			return (size_t)(dot - symbol);
	return length;
}

/* Compilers name their own constants too. */
static bool is_from_source(const char *symbol)
{
	return *symbol && *symbol != '.' && !text_starts_with(symbol, "anon.") &&
	       !text_starts_with(symbol, "__const.");
}

struct variables *variables_create(struct binary *binary)
{
	struct variables *variables = NEW(struct variables);
	const int count = dwfl_module_getsymtab(binary->module);

	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		const char *name = dwfl_module_getsym_info(binary->module, i, &symbol, &address,
							   &section, NULL, NULL);

		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
		    section == SHN_UNDEF || section == (GElf_Word)-1 || !is_from_source(name))
			continue;
		vector_push(&variables->all, (struct variable){ .address = address,
								.size = symbol.st_size,
								.symbol = variables->strings.count,
								.underscores = strspn(name, "_") });
		put_bytes(&variables->strings, name, own_length(name));
		vector_push(&variables->strings, '\0');
	}
	vector_sort(&variables->all, by_address);
	return variables;
}

void variables_destroy(struct variables *variables)
{
	if (!variables)
		return;
	vector_each(variable, &variables->all)
		free(variable->name);
	vector_deinit(&variables->all);
	vector_deinit(&variables->strings);
	free(variables);
}

const char *variables_find(struct variables *variables, uint64_t address, uint64_t *offset)
{
	struct variable *variable = variables->all.items;

	for (size_t left = variables->all.count; left > 1; left -= left / 2)
		variable += variable[left / 2].address <= address ? left / 2 : 0;
	if (!variable || address - variable->address >= variable->size)
		return NULL;
	if (!variable->name)
		variable->name = demangle((const char *)variables->strings.items + variable->symbol,
					  DEMANGLE_SIMPLE);
	*offset = address - variable->address;
	return variable->name;
}
