/* The hooks' slow paths: a new site, a full chunk, a new thread or process, or another clock. */
#include <sys/gmon.h>

#include "arch.h"
#include "session.h"
#include "stub.h"
#include "thread.h"
#include "thunk.h"
#include "watched.h"

/* Called from hooks.S. */
void hook_enter(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack);
void hook_leave(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack);
void hook_mcount(struct hook_registers *registers);
void hook_fentry(struct hook_registers *registers);
void hook_planned(struct hook_registers *registers);
void hook_return(struct hook_registers *registers);

static bool tracing(void)
{
	if (session_active())
		return true;
	/* Every failed attempt counts the cursor down, and it must not wrap round. */
	if (shared)
		this_thread.cursor = 0;
	return false;
}

static bool record(uint32_t tag, uintptr_t stack)
{
	watched_settle(stack);
	return thread_record(tag, ftr_position(stack));
}

static bool record_entry(const struct site *site, uintptr_t stack)
{
	if (site && record(site->tag, stack))
		return true;
	session_count_loss(site ? FTR_LOSS_NO_CHUNK : FTR_LOSS_NO_SITE);
	return false;
}

void hook_enter(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack)
{
	struct site_key key = {
		.hook = hook,
		.caller = caller,
		.function = function ?: hook,
		.kind = FTR_SITE_ENTER,
	};

	if (tracing())
		record_entry(site_get(&key), stack);
}

void hook_leave(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack)
{
	if (!tracing())
		return;

	struct site_key key = {
		.hook = hook,
		.caller = function,
		.function = function ?: hook,
		.kind = FTR_SITE_LEAVE,
		.flags = stub_destination(hook) == stub_destination(caller) ? FTR_SITE_TAIL : 0,
	};
	const struct site *site = site_get(&key);

	if (site)
		record(site->tag, stack);
}

static void enter_with_stub(struct hook_registers *registers, enum ftr_site_kind kind)
{
	if (!tracing())
		return;

	bool fentry = kind == FTR_SITE_FENTRY;
	uintptr_t *slot = arch_usual_return_slot(registers, fentry);
	struct site_key key = { .hook = registers->hook, .caller = *slot, .kind = kind };
	const struct site *site = site_find(&key);

	if (!site) {
		uintptr_t code_start = module_find(key.hook).start ?: key.hook & -FTR_PAGE;
		uintptr_t *real = arch_find_return_slot(registers, fentry, code_start);

		key.irregular = real != slot;
		key.flags = real ? 0 : FTR_SITE_NO_RETURN;
		slot = real ?: slot;
		key.caller = *slot;
		site = site_get(&key);
	}
	if (record_entry(site, (uintptr_t)slot))
		*slot = site->value;
}

void hook_mcount(struct hook_registers *registers)
{
	enter_with_stub(registers, FTR_SITE_MCOUNT);
}

void hook_fentry(struct hook_registers *registers)
{
	enter_with_stub(registers, FTR_SITE_FENTRY);
}

/* Not one that the runtime makes of a patched libc, nor the atexit(_mcleanup) that -pg links in. */
static bool is_programs_call(const struct hook_registers *registers, uintptr_t caller)
{
	return !this_thread.in_runtime && (!module_is_ours(caller) || stub_site(caller)) &&
	       arch_first_argument(registers) != (uintptr_t)_mcleanup;
}

void hook_planned(struct hook_registers *registers)
{
	uintptr_t *slot = arch_usual_return_slot(registers, true);

	if (!is_programs_call(registers, *slot) || !tracing())
		return;

	const struct thunk *thunk = thunk_at(registers->hook);
	struct site_key key = { .hook = registers->hook, .caller = *slot };

	if (thunk && thunk->is_hooked)
		return;
	if (thunk) {
		key.kind = FTR_SITE_LIBRARY;
		key.origin = thunk->slot;
		key.callee = thunk->callee;
		key.flags = thunk->entry_only ? FTR_SITE_NO_RETURN : 0;
		key.irregular = thunk->entry_only;
	} else {
		key.kind = FTR_SITE_PATCH;
		key.origin = arch_patched_function(key.hook) + 1;
	}

	const struct site *site = site_get(&key);

	if (!record_entry(site, (uintptr_t)slot))
		return;
	*slot = site->value;
	if (key.irregular)
		watched_add(site->tag, slot);
}

void hook_return(struct hook_registers *registers)
{
	if (tracing())
		record(stub_site(registers->hook)->tag + 1, (uintptr_t)&registers->hook);
}
