#include "symbols/pattern_index.h"

#include <string.h>

#include "base/order.h"

/* Keys may collide, since they only choose what is tried. */
static uint64_t key_of(const char *name, size_t length)
{
	return map_key_of(name, length, 0);
}

void pattern_index_deinit(struct pattern_index *index)
{
	map_deinit(&index->firsts);
	vector_deinit(&index->entries);
	vector_deinit(&index->expressions);
}

static void add_key(struct pattern_index *index, uint64_t key, uint32_t number)
{
	vector_push(&index->entries,
		    (struct indexed_pattern){ number, map_get(&index->firsts, key) });
	map_put(&index->firsts, key, (uint32_t)index->entries.count);
}

void pattern_index_add(struct pattern_index *index, const struct pattern *pattern, uint32_t number)
{
	const size_t length = strlen(pattern->text);

	if (pattern_is_anchored_name(pattern)) {
		add_key(index, key_of(pattern->text + 1, length - 2), number);
	} else if (pattern->kind != PATTERN_PLAIN) {
		vector_push(&index->expressions, number);
		return;
	}
	add_key(index, key_of(pattern->text, length), number);
	if (pattern->may_be_address)
		add_key(index, pattern_address(pattern), number);
	index->has_signatures |= pattern->may_be_signature;
}

void pattern_index_add_path(struct pattern_index *index, const struct pattern *pattern,
			    uint32_t number)
{
	if (pattern->kind != PATTERN_PLAIN) {
		vector_push(&index->expressions, number);
		return;
	}

	/* The last component is the one that patterns are least likely to share. */
	const char *text = pattern->text, *end = text + strlen(text);

	end -= end > text && end[-1] == '/';

	const char *slash = memrchr(text, '/', (size_t)(end - text));
	const char *last = slash ? slash + 1 : text;

	add_key(index, key_of(last, (size_t)(end - last)), number);
}

struct search {
	const struct pattern_index *index;
	pattern_numbers found;
};

static void look_up(struct search *search, uint64_t key)
{
	const struct pattern_index *index = search->index;

	for (uint32_t at = map_get(&index->firsts, key); at; at = index->entries.items[at - 1].next)
		vector_push(&search->found, index->entries.items[at - 1].number);
}

static void look_up_name(void *search, const char *name)
{
	look_up(search, key_of(name, strlen(name)));
}

static pattern_numbers finish(struct search *search)
{
	pattern_numbers *found = &search->found;
	const bool is_sorted = !found->count;
	size_t kept = 0;

	vector_append(found, search->index->expressions.items, search->index->expressions.count);
	if (is_sorted)
		return *found;
	vector_sort(found, compare_uint32);
	vector_each(number, found)
		if (!kept || *number != found->items[kept - 1])
			found->items[kept++] = *number;
	found->count = kept;
	return *found;
}

pattern_numbers pattern_index_find(const struct pattern_index *index, struct spellings *spellings)
{
	struct search search = { .index = index };

	if (index->entries.count) {
		spellings_each(spellings, index->has_signatures, look_up_name, &search);
		look_up(&search, spellings->where.address);
	}
	return finish(&search);
}

pattern_numbers pattern_index_find_path(const struct pattern_index *index, const char *path)
{
	struct search search = { .index = index };

	for (const char *end; index->entries.count; path = end + 1) {
		end = strchrnul(path, '/');
		look_up(&search, key_of(path, (size_t)(end - path)));
		if (!*end)
			break;
	}
	return finish(&search);
}
