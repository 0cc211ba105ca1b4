#include "site/probe.h"

#include "session/session.h"
#include "session/thread.h"
#include "site/site.h"

#pragma GCC visibility push(hidden)
extern void probe_cyg(void), probe_untimed(void), probe_mcount(void), probe_fentry(void),
	probe_patch(void), probe_library(void), probe_counted(void), probe_counted_patch(void);
/* The addresses that the probes' hooks return to. */
extern char probe_cyg_hook[], probe_cyg_exit[], probe_untimed_hook[], probe_untimed_exit[],
	probe_mcount_hook[], probe_fentry_hook[], probe_patch_hook[], probe_library_hook[],
	probe_counted_hook[];
#pragma GCC visibility pop

static const struct probe {
	void (*function)(void);
	const char *hook, *exit_hook;
	uint32_t tag; /* of its sites; 0 for FTR_TAG_PROBE */
} probes[FTR_SITE_KINDS] = {
	[FTR_SITE_ENTER] = { probe_cyg, probe_cyg_hook, .exit_hook = probe_cyg_exit },
	[FTR_SITE_MCOUNT] = { probe_mcount, .hook = probe_mcount_hook },
#if ARCH_HAS_FENTRY
	[FTR_SITE_FENTRY] = { probe_fentry, .hook = probe_fentry_hook },
#endif
	[FTR_SITE_PATCH] = { probe_patch, .hook = probe_patch_hook },
	[FTR_SITE_LIBRARY] = { probe_library, .hook = probe_library_hook },
	[FTR_SITE_UNTIMED] = { probe_untimed, probe_untimed_hook, probe_untimed_exit,
			       FTR_TAG_PROBE | TAG_UNTIMED },
	[FTR_SITE_COUNTED] = { probe_counted, probe_counted_hook, .tag = TAG_COUNTED },
#if FTR_TRAMPOLINES_COUNT
	[FTR_SITE_COUNTED_PATCH] = { .function = probe_counted_patch },
#endif
};

static bool add_sites(const struct probe *probe)
{
	const uintptr_t function = probe->exit_hook ? (uintptr_t)probe->function : 0;
	const uint32_t tag = probe->tag ?: FTR_TAG_PROBE;
	const struct site_key entry = { .hook = (uintptr_t)probe->hook,
					.caller = (uintptr_t)probe_caller,
					.function = function };
	const struct site_key exit = { .hook = (uintptr_t)probe->exit_hook,
				       .caller = function,
				       .function = function,
				       .kind = FTR_SITE_LEAVE };

	return !probe->hook ||
	       (site_add_private(&entry, tag) && (!function || site_add_private(&exit, tag)));
}

static void calibrate(enum ftr_site_kind kind)
{
	thread_calibrate(kind, add_sites(&probes[kind]) ? probes[kind].function : NULL);
}

void probe_calibrate(enum ftr_site_kind kind)
{
	/* A thread that has clones cannot measure, and would come here for every new site. */
	if (own_thread.clones)
		return;
	calibrate(kind);
	if (kind == FTR_SITE_ENTER && shared->stepping)
		calibrate(FTR_SITE_UNTIMED);
	if (shared->stepping == FTR_STEPS_COUNT)
		calibrate(kind == FTR_SITE_PATCH && FTR_TRAMPOLINES_COUNT ? FTR_SITE_COUNTED_PATCH :
									    FTR_SITE_COUNTED);
}
