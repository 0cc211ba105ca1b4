/* A hash map from 64-bit keys to non-zero 32-bit values. All zero is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key;
	uint32_t value;
} __attribute__((packed, aligned(4)));

struct map {
	struct map_entry *entries;
	size_t count;
	unsigned bits;
};

/* Makes one key of two numbers. */
static inline uint64_t map_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* Makes one key of some bytes and a number, by hashing them. */
uint64_t map_key_of(const void *bytes, size_t size, uint64_t number);

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
	size_t mask = ((size_t)1 << map->bits) - 1;
	size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> (64 - map->bits);

	while (map->entries[at].value && map->entries[at].key != key)
		at = (at + 1) & mask;
	return &map->entries[at];
}

/* Returns 0 if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->entries ? map_probe(map, key)->value : 0;
}

void map_put(struct map *map, uint64_t key, uint32_t value);
/* Empties it, and keeps its memory. */
void map_clear(struct map *map);
void map_deinit(struct map *map);

/* Numbers keys from 1, in the order in which they first come. */
uint32_t map_number(struct map *map, uint64_t key);

/* A vector whose items can also be found by a key. All zero is empty. */
#define KEYED_VECTOR(type)              \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
		struct map numbers;     \
	}

/* The address of the item with the key, or NULL. */
#define keyed_find(vector, key)                                           \
	(map_get(&(vector)->numbers, key) ?                               \
		 &(vector)->items[map_get(&(vector)->numbers, key) - 1] : \
		 NULL)

/* The same, but an item that is all zero is appended if there is none. */
#define keyed_get(vector, key)                                                \
	({                                                                    \
		const uint32_t number_ = map_number(&(vector)->numbers, key); \
		vector_grow(vector, number_);                                 \
		&(vector)->items[number_ - 1];                                \
	})

#define keyed_deinit(vector) (vector_deinit(vector), map_deinit(&(vector)->numbers))
