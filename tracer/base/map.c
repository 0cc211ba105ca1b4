#include "base/map.h"

#include <xxhash.h>

#include <assert.h>

#include "base/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->bits = old.entries ? old.bits + 1 : 4;
	map->entries = NEW_ARRAY(struct map_entry, (size_t)1 << map->bits);
	for (size_t i = 0; old.entries && i < (size_t)1 << old.bits; i++)
		if (old.entries[i].value)
			*map_probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
	assert(value);
	if (!map->entries || map->count >= (size_t)1 << (map->bits - 1))
		grow(map);

	struct map_entry *entry = map_probe(map, key);

	map->count += !entry->value;
	*entry = (struct map_entry){ key, value };
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->entries, 0, sizeof(*map->entries) << map->bits);
	map->count = 0;
}

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

uint32_t map_number(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		map_put(map, key, (uint32_t)map->count + 1);
	return map_get(map, key);
}

/* XXH3 merely adds its seed to a short input, so a small seed and a short input can cancel out. */
uint64_t map_key_of(const void *bytes, size_t size, uint64_t number)
{
	return XXH3_64bits_withSeed(bytes, size, XXH3_64bits(&number, sizeof(number)));
}
