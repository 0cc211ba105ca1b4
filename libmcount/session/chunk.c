#include "session/chunk.h"

#include "session/clock.h"
#include "session/process.h"
#include "session/session.h"
#include "session/wait.h"
#include "system/kernel.h"

/* Takes the lowest number, so that few chunks circulate and they stay in the cache. */
static uint32_t take_free(enum ftr_pool_size size)
{
	return session_take_bit(shared->free_chunks, ftr_pool_first(size), ftr_pool_chunks(size));
}

static uint32_t wait_for_free(enum ftr_pool_size size)
{
	struct ftr_pool *pool = &shared->pools[size];

	for (struct wait wait = { .answers = &pool->answers }; wait_continues(&wait);) {
		uint32_t chunk = take_free(size);

		if (chunk != FTR_NO_CHUNK || __atomic_load_n(&pool->exhausted, __ATOMIC_RELAXED))
			return chunk;
		__atomic_store_n(&pool->wanted, 1, __ATOMIC_SEQ_CST);
	}
	return FTR_NO_CHUNK;
}

uint32_t chunk_take(enum ftr_pool_size size)
{
	uint64_t start = clock_now(), end = start;
	uint32_t chunk = take_free(size);

	if (chunk == FTR_NO_CHUNK) {
		chunk = wait_for_free(size);
		if (chunk == FTR_NO_CHUNK && size == FTR_POOL_LARGE)
			chunk = wait_for_free(FTR_POOL_SMALL);
		if (chunk == FTR_NO_CHUNK)
			return chunk;
		end = clock_now();
	}
	shared->chunks[chunk].taken_at = end;
	shared->chunks[chunk].waited = end - start;
	return chunk;
}

static void post(uint32_t chunk)
{
	session_post(shared->posted_chunks, chunk);
	session_wake_if_sleeping();
}

void chunk_publish(uint32_t chunk, enum ftr_chunk_kind kind)
{
	__atomic_store_n(&shared->chunks[chunk].kind, kind, __ATOMIC_RELEASE);
	post(chunk);
}

void chunk_close(uint32_t chunk, uint32_t next)
{
	__atomic_store_n(&shared->chunks[chunk].next, next + 1, __ATOMIC_RELEASE);
	__atomic_add_fetch(&shared->closed_chunks, 1, __ATOMIC_RELEASE);
	post(chunk);
}

void chunk_populate(uint32_t chunk)
{
	if (ftr_chunk_pool(chunk) == FTR_POOL_SMALL ||
	    process_page.populated[chunk - FTR_SMALL_CHUNKS])
		return;
	process_page.populated[chunk - FTR_SMALL_CHUNKS] = true;
	kernel_populate(ftr_chunk_events(shared, chunk), sizeof(FTR_WHOLE(large)[0]));
}
