#include "site/probe.h"

#include "session/thread.h"
#include "site/site.h"

#pragma GCC visibility push(hidden)
extern void probe_cyg(void), probe_mcount(void), probe_fentry(void), probe_patch(void),
	probe_library(void);
/* The addresses that the probes' hooks return to. */
extern char probe_cyg_hook[], probe_cyg_exit[], probe_mcount_hook[], probe_fentry_hook[],
	probe_patch_hook[], probe_library_hook[];
#pragma GCC visibility pop

static const struct probe {
	void (*function)(void);
	const char *hook;
} probes[] = {
	[FTR_SITE_ENTER] = { probe_cyg, probe_cyg_hook },
	[FTR_SITE_MCOUNT] = { probe_mcount, probe_mcount_hook },
#if ARCH_HAS_FENTRY
	[FTR_SITE_FENTRY] = { probe_fentry, probe_fentry_hook },
#endif
	[FTR_SITE_PATCH] = { probe_patch, probe_patch_hook },
	[FTR_SITE_LIBRARY] = { probe_library, probe_library_hook },
};

static bool add_sites(enum ftr_site_kind kind)
{
	const uintptr_t function = kind == FTR_SITE_ENTER ? (uintptr_t)probe_cyg : 0;
	const struct site_key entry = { .hook = (uintptr_t)probes[kind].hook,
					.caller = (uintptr_t)probe_caller,
					.function = function,
					.kind = kind };
	const struct site_key exit = { .hook = (uintptr_t)probe_cyg_exit,
				       .caller = function,
				       .function = function,
				       .kind = FTR_SITE_LEAVE };

	return site_add_private(&entry) && (!function || site_add_private(&exit));
}

void probe_calibrate(enum ftr_site_kind kind)
{
	/* A thread that has clones cannot measure, and would come here for every new site. */
	if (!own_thread.clones)
		thread_calibrate(kind, add_sites(kind) ? probes[kind].function : NULL);
}
