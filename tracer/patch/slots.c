#include "patch/slots.h"

#include <assert.h>
#include <sys/param.h>

#include "base/text.h"

void slot_search_init(struct slot_search *search, struct plan_builder *builder,
		      struct binary *binary)
{
	*search = (struct slot_search){ .builder = builder,
					.binary = binary,
					.lowest = UINT64_MAX,
					.unwind = unwind_table_of(binary) };
}

void slot_search_deinit(struct slot_search *search)
{
	map_deinit(&search->numbers);
	map_deinit(&search->cells);
	vector_deinit(&search->candidates);
	slot_search_forget_landings(search);
	decoder_deinit(&search->decoder);
	symtab_deinit(&search->symtab);
}

void slot_search_add(struct slot_search *search, const struct ftr_import *import)
{
	vector_push(&search->candidates, *import);
	map_put(&search->numbers, import->slot, (uint32_t)search->candidates.count);
	search->lowest = MIN(search->lowest, import->slot);
	search->highest = MAX(search->highest, import->slot);
}

uint32_t slot_cell(struct slot_search *search, uint64_t slot)
{
	assert(slot_is_sought(search, slot));
	if (!map_get(&search->cells, slot)) {
		struct ftr_import import =
			search->candidates.items[map_get(&search->numbers, slot) - 1];

		import.cell = plan_add_cell(search->builder, 0);
		vector_push(&search->builder->imports, import);
		map_put(&search->cells, slot, import.cell + 1);
	}
	return map_get(&search->cells, slot) - 1;
}

const struct landing_table *slot_search_landings(struct slot_search *search,
						 const struct unwind_entry *entry)
{
	struct landing_table *table = keyed_find(&search->landing_tables, entry->address);
	uint64_t end = 0;

	if (table)
		return table;
	table = keyed_get(&search->landing_tables, entry->address);
	table->is_readable = unwind_landings(search->binary, entry, &table->landings);
	vector_each(landing, &table->landings) {
		table->is_readable &= end <= landing->start && landing->start <= landing->end;
		end = landing->end;
	}
	return table;
}

void slot_search_forget_landings(struct slot_search *search)
{
	vector_each(table, &search->landing_tables)
		vector_deinit(&table->landings);
	keyed_deinit(&search->landing_tables);
}

static struct function_code code_range(struct slot_search *search, uint64_t start, uint64_t size)
{
	return (struct function_code){ search->binary, &search->decoder, start, size };
}

struct function_code slot_search_function(struct slot_search *search, uint64_t address)
{
	struct unwind_entry entry = unwind_find(&search->unwind, address);

	if (entry.size)
		return code_range(search, entry.start, entry.size);
	for (struct section section = { 0 }; binary_next_section(search->binary, &section);)
		if (text_starts_with(section.name, ".plt") &&
		    address - section.header.sh_addr < section.header.sh_size)
			return code_range(search, section.header.sh_addr, section.header.sh_size);
	if (!search->has_symtab)
		symtab_init(&search->symtab, search->binary);
	search->has_symtab = true;

	const struct symbol *symbol = symtab_find(&search->symtab, address);

	return symbol ? code_range(search, symbol->address, symbol->size) :
			code_range(search, 0, 0);
}
