/* The runtime's side of <ftr/attach.h>. */
#include <ftr/attach.h>

#include "plan/plans.h"
#include "session/fork.h"
#include "session/process.h"
#include "session/session.h"
#include "site/scope.h"
#include "site/step.h"
#include "site/stub.h"
#include "site/thunk.h"
#include "site/unhook.h"
#include "startup.h"
#include "synthetic.h"

static bool prepare(const char *entry)
{
	if (!session_join(entry))
		return false;
	process_skip_used_ids();
	/* A call that -F chooses may be open already. */
	scope_keep_open();
	startup_watch_process();
	plans_start();
	return true;
}

/* Returns false if the call is not traced. */
static bool find_key(const struct ftr_open_call *call, struct site_key *key)
{
	*key = (struct site_key){ call->hook,	  stub_destination(call->caller),
				  call->function, .kind = call->kind,
				  call->flags,	  .irregular = call->flags };
	if (call->kind != FTR_SITE_LIBRARY)
		return true;

	const struct thunk *thunk = thunk_of_slot(call->hook);

	if (!thunk || thunk->is_hooked || thunk->entry_only)
		return false;
	key->origin = thunk->slot;
	key->callee = thunk->callee;
	return true;
}

static void resume(struct ftr_open_call *call)
{
	struct site_key key;
	const struct site *site = find_key(call, &key) ? site_get(&key) : NULL;

	if (!site || site_tag(site) == TAG_IGNORED)
		return;
	call->site = (site_tag(site) & ~TAG_HAS_ACTION) / 2;
	if (call->kind != FTR_SITE_ENTER)
		call->caller = site->value;
}

static uint32_t begin(struct ftr_open_call *calls, uint64_t count)
{
	if (!session_active())
		return 0;
	plans_settle();
	session_is_pending = false;

	const uint32_t process = process_announce();

	for (uint64_t i = 0; i < count; i++)
		resume(&calls[i]);
	return process;
}

static void release(void)
{
	if (!shared)
		return;
	synthetic_note_end();
	site_retire_all();
	step_reset();
	unhook_reset();
	plans_retire();
	module_reset();
	process_reset();
	session_leave();
}

uint64_t ftr_attach(enum ftr_attach_request request, void *data, uint64_t count)
{
	if (request == FTR_ATTACH_PREPARE)
		return prepare(data);
	if (request == FTR_ATTACH_BEGIN)
		return begin(data, count);
	release();
	return 0;
}
