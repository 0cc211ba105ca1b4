/*
 * Compilers call these to fill and copy structures. They are hidden, so only this library uses
 * them.
 */
#include "system/bytes.h"

void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = (char)byte;
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	bytes_copy(to, from, size);
	return to;
}
