/*
 * Results that are slow to work out, kept between runs in $FTR_CACHE_DIR, $XDG_CACHE_HOME/ftr or
 * ~/.cache/ftr. The cache is only ever a short cut, so every failure is a silent miss.
 *
 * An entry may become code in a traced program. So a folder or a file is used only if this user
 * owns it and nobody else may write to it. An entry appears whole, by a rename, and ends with its
 * key and a checksum, so processes need no lock and any of them may be killed.
 */
#pragma once

#include "base/bytes.h"

/* Beyond either limit, the entries that were used longest ago are removed. */
#define CACHE_MAX_SIZE (512 << 20)
#define CACHE_MAX_ENTRIES 1000

/* A hash of all that an entry depends on. */
struct cache_key {
	uint8_t bytes[16];
};

struct cache_key cache_key_of(const void *bytes, size_t size);

/* Returns the folder's descriptor, which the caller closes; or -1 if there is to be no cache. */
int cache_open(void);

/* Gives the entry's bytes, which the caller frees; or returns false and leaves the buffer empty. */
bool cache_load(int cache, struct cache_key key, byte_buffer *bytes);

/* The entry is these parts, end to end. */
void cache_store(int cache, struct cache_key key, const struct cursor *parts, size_t count);
