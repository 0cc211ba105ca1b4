#include "session/counts.h"

#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "system/kernel.h"

/* A thread that only counts takes no chunks, so it reports its CPU time after this many batches. */
#define BATCHES_PER_REPORT 64

_Static_assert(offsetof(struct ftr_count, open) == COUNT_OPEN, "layout.h");
_Static_assert(sizeof(struct ftr_count) == COUNT_SIZE, "layout.h");

static bool has_free_block(void)
{
	for (uint32_t i = 0; i < FTR_LENGTH(counts); i += 64)
		if (__atomic_load_n(&shared->free_counts[i / 64], __ATOMIC_RELAXED))
			return true;
	return false;
}

static void take_block(void)
{
	const uint64_t mask = kernel_block_signals();
	/* A signal handler may have got here first. */
	struct ftr_event *event = this_thread.count_block ? NULL : thread_reserve(1);
	const uint32_t block =
		event ? session_take_bit(shared->free_counts, 0, FTR_LENGTH(counts)) : UINT32_MAX;

	if (event)
		thread_fill(event, block == UINT32_MAX ? FTR_TAG_FILLER : FTR_TAG_COUNT_BLOCK,
			    block);
	if (block != UINT32_MAX) {
		this_thread.count_block = block + 1;
		process_page.count_blocks[block + 1] = FTR_ENTRY(shared, counts, block);
		thread_mute(this_thread.is_muted);
	}
	kernel_restore_signals(mask);
}

struct ftr_count *counts_find(uint32_t index)
{
	/* Tasks that share their thread-local storage would share a block. */
	if (own_thread.clones || !thread_has_stream() || !this_thread.has_entered)
		return NULL;
	/* The recorder can drop the events of a time when tracing was off, but not its counts. */
	if (toggle_passes_hooks_by())
		return NULL;
	if (!this_thread.count_block && has_free_block())
		take_block();
	return this_thread.count_block ?
		       &process_page.count_blocks[this_thread.count_block][index] :
		       NULL;
}

bool counts_add(struct ftr_count *count, uint32_t tag)
{
	if ((int32_t)count->word <= 0) {
		if (!thread_record(FTR_TAG_COUNT_BATCH, tag))
			return false;
		arch_local_fetch_add(&count->word, (1ULL << 32) + FTR_COUNT_BATCH);
		if (count->word >> 32 > 1 && ++this_thread.count_batches % BATCHES_PER_REPORT == 0)
			thread_record_cpu_time();
	}
	arch_local_fetch_add(&count->word, -1ULL);
	return true;
}
