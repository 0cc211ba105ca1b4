#include "record/pipeline/coroutines.h"

struct coroutine_entry coroutines_enter(struct coroutines *coroutines,
					struct ftr_synthetic_coroutine addresses,
					bool is_resumption, _Atomic uint64_t *last_task)
{
	const struct coroutine_entry *outermost =
		addresses.outermost != addresses.own ?
			keyed_find(&coroutines->known, addresses.outermost) :
			NULL;
	const uint64_t task = outermost ? outermost->task : 0;
	struct coroutine_entry *entry = keyed_get(&coroutines->known, addresses.own);

	if (!is_resumption || !entry->call)
		*entry = (struct coroutine_entry){ .call = ++coroutines->last_call };
	/* An exception enters the innermost coroutine first, so being outermost then means nothing.
	 */
	entry->task = task ?: entry->task ?: ++*last_task;
	entry->is_resumption = is_resumption;
	return *entry;
}
