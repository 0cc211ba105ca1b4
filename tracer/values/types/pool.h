/* Memory that is all freed at once. All zero is empty. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct pool {
	VECTOR(void *) blocks;
};

void pool_deinit(struct pool *pool);

/* Takes over memory from malloc, and returns it. */
void *pool_adopt(struct pool *pool, void *memory);

void *pool_copy(struct pool *pool, const void *bytes, size_t size);
PRINTF_LIKE(2) const char *pool_format(struct pool *pool, const char *format, ...);
