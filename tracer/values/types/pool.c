#include "values/types/pool.h"

#include "base/text.h"

void pool_deinit(struct pool *pool)
{
	vector_each(block, &pool->blocks)
		free(*block);
	vector_deinit(&pool->blocks);
}

void *pool_adopt(struct pool *pool, void *memory)
{
	vector_push(&pool->blocks, memory);
	return memory;
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	return size ? pool_adopt(pool, memcpy(must(malloc(size)), bytes, size)) : NULL;
}

const char *pool_format(struct pool *pool, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return pool_adopt(pool, text);
}
