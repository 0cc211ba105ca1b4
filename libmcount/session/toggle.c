#include "session/toggle.h"

#include "session/clock.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/kernel.h"
#include "system/table.h"

_Static_assert(offsetof(struct ftr_shared, toggles) == SHARED_TOGGLES, "layout.h");

union toggle_page toggle_page;
static PER_SESSION bool is_mapped;

void toggle_init(struct ftr_shared *segment)
{
	if (toggle_is_off())
		toggle_page.bytes[SHARED_TOGGLES] = 0;
	/* With an old size of 0, mremap leaves the first mapping and makes a second. */
	is_mapped = segment->hooks_may_skip &&
		    !kernel_failed(SYSCALL(SYS_mremap, segment, 0, sizeof(toggle_page),
					   MREMAP_MAYMOVE | MREMAP_FIXED, &toggle_page));
}

void toggle_unmap(bool leaves_off)
{
	if (!is_mapped || !kernel_failed(SYSCALL(SYS_mmap, &toggle_page, sizeof(toggle_page),
						 PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)))
		toggle_page.bytes[SHARED_TOGGLES] = (char)leaves_off;
}

bool toggle_passes_hooks_by(void)
{
	return !is_mapped && __atomic_load_n(&shared->toggles, __ATOMIC_RELAXED);
}

void toggle_set_tracing(bool on)
{
	if (!session_active())
		return;

	/*
	 * This thread's earlier events must have earlier times than the toggle and any trigger with
	 * it.
	 */
	bool overrules = on && __atomic_load_n(&shared->triggered_off, __ATOMIC_RELAXED);

	if (ftr_set_tracing(shared, on, clock_after(overrules ? FTR_TRIGGER_LEAD : 1)))
		session_wake_if_sleeping();
	if (toggle_passes_hooks_by())
		thread_drop_counts();
	/* An untimed event counts as following the last one that has a time. */
	if (shared->stepping && thread_has_stream())
		thread_record(FTR_TAG_OVERHEAD, 0);
}
