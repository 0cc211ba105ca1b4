#include "system/symbol_table.h"

#include "system/bytes.h"

extern ElfW(Dyn) _DYNAMIC[] __attribute__((weak, visibility("hidden")));

static void *volatile relocated = (void *)&relocated;

uint64_t symbol_table_number(const struct symbol_table *table, int64_t tag)
{
	for (const ElfW(Dyn) *entry = table->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader relocates some entries in place, unless the section is read-only. */
uintptr_t symbol_table_address(const struct symbol_table *table, int64_t tag)
{
	const uintptr_t value = symbol_table_number(table, tag), near = (uintptr_t)table->dynamic;
	const uintptr_t moved = value + table->bias;

	if (!value)
		return 0;
	return (value > near ? value - near : near - value) <=
			       (moved > near ? moved - near : near - moved) ?
		       value :
		       moved;
}

void symbol_table_init(struct symbol_table *table, const ElfW(Dyn) *dynamic, uintptr_t bias)
{
	*table = (struct symbol_table){ .dynamic = dynamic, .bias = bias };
	table->symbols = (const void *)symbol_table_address(table, DT_SYMTAB);
	table->strings = (const void *)symbol_table_address(table, DT_STRTAB);
	table->gnu_hash = (const void *)symbol_table_address(table, DT_GNU_HASH);
	table->hash = (const void *)symbol_table_address(table, DT_HASH);
}

uint32_t symbol_table_hash(const char *name)
{
	uint32_t hash = 5381;

	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;
	return hash;
}

static uint64_t value_if_named(const struct symbol_table *table, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &table->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && text_equal(table->strings + symbol->st_name, name) ?
		       symbol->st_value :
		       0;
}

static uint64_t find_by_gnu_hash(const struct symbol_table *table, const char *name, uint32_t hash)
{
	uint32_t bucket_count = table->gnu_hash[0], first_symbol = table->gnu_hash[1];
	const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];
	const uint32_t *chain = buckets + bucket_count;
	uint64_t value = 0;

	for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && !value; i++) {
		uint32_t link = chain[i - first_symbol];

		if ((link | 1) == (hash | 1))
			value = value_if_named(table, i, name);
		if (link & 1)
			break;
	}
	return value;
}

static uint64_t find_by_old_hash(const struct symbol_table *table, const char *name)
{
	uint32_t bucket_count = table->hash[0], hash = 0;
	const uint32_t *buckets = table->hash + 2, *chain = buckets + bucket_count;
	uint64_t value = 0;

	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (uint8_t)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && !value;
	     i = chain[i])
		value = value_if_named(table, i, name);
	return value;
}

uint64_t symbol_table_find(const struct symbol_table *table, const char *name, uint32_t hash)
{
	if (!table->symbols || !table->strings)
		return 0;
	return table->gnu_hash ? find_by_gnu_hash(table, name, hash) :
	       table->hash     ? find_by_old_hash(table, name) :
				 0;
}

bool symbol_table_can_search(void)
{
	return relocated == (void *)&relocated;
}

static uintptr_t find_in_map(const struct link_map *map, const char *name)
{
	struct symbol_table table;

	symbol_table_init(&table, map->l_ld, map->l_addr);

	const uint64_t value = symbol_table_find(&table, name, symbol_table_hash(name));

	return value ? map->l_addr + value : 0;
}

/*
 * The runtime's file if it comes before libc, and otherwise the executable. Like the next walk,
 * this ends at libc at the latest, and the files up to there are never unloaded.
 */
static const struct link_map *place_of_runtime(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		if (map->l_ld == _DYNAMIC)
			return map->l_prev ? map : NULL;
		if (map->l_prev && find_in_map(map, "gnu_get_libc_version"))
			return _r_debug.r_map;
	}
	return NULL;
}

bool symbol_table_is_interposed(void)
{
	return place_of_runtime() != _r_debug.r_map;
}

uintptr_t symbol_table_find_next(const char *name)
{
	uintptr_t address = 0;

	for (const struct link_map *map = place_of_runtime(); map && map->l_next && !address;)
		address = find_in_map(map = map->l_next, name);
	return address;
}
