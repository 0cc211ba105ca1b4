/* The hooks' slow paths: a new site, a full chunk, a new thread or process, or another clock. */
#include <sys/gmon.h>

#include "arch.h"
#include "session/polled_exit.h"
#include "session/session.h"
#include "session/thread.h"
#include "site/action.h"
#include "site/capture.h"
#include "site/probe.h"
#include "site/scope.h"
#include "site/step.h"
#include "site/stub.h"
#include "site/thunk.h"
#include "system/chained.h"

/* Called from hooks.S. */
void hook_enter(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack);
void hook_leave(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack);
void hook_mcount(struct hook_registers *registers);
void hook_fentry(struct hook_registers *registers);
void hook_planned(struct hook_registers *registers);
void hook_return(struct hook_registers *registers);

/*
 * This must come before any use of this_thread, since a static program's ifunc resolvers have no
 * thread-local storage.
 */
static bool tracing(void)
{
	if (session_is_recording())
		return true;
	/* Every failed attempt counts the cursor down, and it must not wrap round. */
	if (shared) {
		this_thread.cursor = 0;
		this_thread.counts = process_page.count_blocks;
	}
	return false;
}

/* A signal handler's calls are the program's, whatever it has interrupted. */
static bool is_muted(uintptr_t caller)
{
	if (this_thread.is_muted && caller &&
	    arch_classify_caller(caller, caller) == FTR_SITE_SIGNAL)
		this_thread.is_muted = false;
	return this_thread.is_muted;
}

static const struct ftr_action *action_of(const struct site *site)
{
	return site && site_tag(site) & TAG_HAS_ACTION ? site_action(site) : NULL;
}

/* The registers are NULL for the __cyg hooks. */
static bool record(const struct site *site, bool returning, const struct hook_registers *registers,
		   uintptr_t stack)
{
	const struct ftr_action *action = registers ? action_of(site) : NULL;
	uint32_t tag = (site_tag(site) & ~TAG_HAS_ACTION) + returning;
	size_t count = action ? scope_captures(action, returning) : 0;

	polled_exit_check(stack);
	if (!count)
		return thread_record(tag, ftr_position(stack));
	return capture_record(ftr_action_captures(action) +
				      (returning ? action->entry_captures : 0),
			      count, registers, tag, stack);
}

static bool opens_scope(const struct site *site)
{
	return action_of(site) && action_of(site)->flags & FTR_ACTION_OPENS_SCOPE;
}

/* Returns whether the call is timed, so that its return is wanted. */
static bool record_entry(const struct site *site, const struct site_key *key,
			 const struct hook_registers *registers, uintptr_t stack)
{
	/* A tail call finds the stub of the chain's first call in its return slot. */
	const struct site *jumper = registers ? stub_site(key->caller) : NULL;

	step_catch_up();
	if (!site)
		session_count_loss(FTR_LOSS_NO_SITE);
	if (!site || site->tag == TAG_IGNORED || step_count_entry(site, key))
		return false;
	if (action_of(site))
		action_before_entry(action_of(site));
	if (opens_scope(site) && !opens_scope(jumper))
		scope_enter(stack);
	if (jumper)
		scope_note_tail_call(stack);
	if (!record(site, false, registers, stack)) {
		session_count_loss(FTR_LOSS_NO_CHUNK);
		return false;
	}
	this_thread.has_entered = true;
	if (action_of(site) && action_of(site)->flags)
		action_after_entry(action_of(site));
	return true;
}

static bool captures_result(const struct site *site)
{
	return action_of(site) && action_of(site)->exit_captures;
}

/*
 * One stub ends a whole chain of tail calls, so it should be the stub of a function whose result is
 * captured.
 */
static uintptr_t return_address_for(const struct site *site, struct site_key *key)
{
	const struct site *owner = captures_result(site) ? stub_site(key->caller) : NULL;

	if (!owner || captures_result(owner) || site->value != key->caller)
		return site->value;
	key->caller = owner->caller;

	const struct site *twin = site_get(key);

	return twin && captures_result(twin) && stub_site(twin->value) ? twin->value : site->value;
}

/* The runtime's probe is not a call of the program's, so the program's hooks must not see it. */
static struct chained_hooks chained_for(uintptr_t caller)
{
	const struct chained_hooks hooks = chained_hooks();

	return hooks.enter && caller != (uintptr_t)probe_caller ? hooks :
								  (struct chained_hooks){ 0 };
}

/* With chained hooks, the site is kept from the fast path, which would return at once. */
__attribute__((noinline)) static void record_cyg_entry(uintptr_t function, uintptr_t caller,
						       uintptr_t hook, uintptr_t stack)
{
	struct site_key key = {
		.hook = hook,
		.caller = caller,
		.function = function ?: hook,
		.kind = FTR_SITE_ENTER,
		.irregular = chained_for(caller).enter,
	};

	if (tracing() && !is_muted(caller))
		record_entry(site_get(&key), &key, NULL, stack);
}

__attribute__((noinline)) static void record_cyg_exit(uintptr_t function, uintptr_t caller,
						      uintptr_t hook, uintptr_t stack)
{
	if (!tracing() || this_thread.is_muted)
		return;

	struct site_key key = {
		.hook = hook,
		.caller = function,
		.function = function ?: hook,
		.kind = FTR_SITE_LEAVE,
		.flags = stub_destination(hook) == stub_destination(caller) ? FTR_SITE_TAIL : 0,
		.irregular = chained_for(caller).enter,
	};
	const struct site *site = site_get(&key);

	step_catch_up();
	if (site && site->tag != TAG_IGNORED && !step_count_exit(site))
		record(site, false, NULL, stack);
}

/* The compiler makes the last call a jump, so a chained hook sees its real return address. */
void hook_enter(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack)
{
	cyg_hook *const chained = chained_for(caller).enter;

	record_cyg_entry(function, caller, hook, stack);
	if (chained)
		chained(function, caller);
}

void hook_leave(uintptr_t function, uintptr_t caller, uintptr_t hook, uintptr_t stack)
{
	cyg_hook *const chained = chained_for(caller).leave;

	record_cyg_exit(function, caller, hook, stack);
	if (chained)
		chained(function, caller);
}

/*
 * Only a stub can report a return. Without one, later hooks check whether the call is still open.
 */
static void poll_unless_stubbed(const struct site *site, uintptr_t position)
{
	if (!stub_site(site->value))
		polled_exit_add(site_tag(site) & ~TAG_HAS_ACTION, position, site->value);
}

static void enter_with_stub(struct hook_registers *registers, enum ftr_site_kind kind)
{
	if (!tracing())
		return;

	bool fentry = kind == FTR_SITE_FENTRY;
	uintptr_t *slot = arch_usual_return_slot(registers, fentry);
	struct site_key key = { .hook = registers->hook,
				.caller = arch_read_return(slot),
				.kind = kind };
	const struct site *site = site_find(&key);

	if (site) {
		key.frame = arch_site_frame((size_t)(site - local_sites));
	} else {
		uintptr_t code_start = module_find(key.hook).start ?: key.hook & -FTR_PAGE;
		uintptr_t *real = arch_find_return_slot(registers, fentry, code_start, &key.frame);

		key.irregular = real != slot;
		key.flags = real ? 0 : FTR_SITE_NO_RETURN;
		slot = real ?: slot;
		key.caller = arch_read_return(slot);
		site = site_get(&key);
	}

	const bool has_slot = !(key.flags & FTR_SITE_NO_RETURN);
	const uintptr_t position = arch_call_position(slot, key.frame);

	if (is_muted(site && has_slot ? key.caller : 0) ||
	    !record_entry(site, &key, registers, position))
		return;
	arch_write_return(slot, key.frame, return_address_for(site, &key));
	if (has_slot)
		poll_unless_stubbed(site, position);
}

void hook_mcount(struct hook_registers *registers)
{
	enter_with_stub(registers, FTR_SITE_MCOUNT);
}

void hook_fentry(struct hook_registers *registers)
{
	enter_with_stub(registers, FTR_SITE_FENTRY);
}

/*
 * Excludes the runtime's own calls into a patched libc, and the atexit(_mcleanup) that -pg links
 * in.
 */
static bool is_programs_call(const struct hook_registers *registers, uintptr_t caller)
{
	return !this_thread.in_runtime && (!module_is_ours(caller) || stub_site(caller)) &&
	       arch_first_argument(registers) != (uintptr_t)_mcleanup;
}

/* Returns false if the patched function is not one of the program's own __cyg hooks. */
static bool record_own_hook(const struct site *site, const struct hook_registers *registers,
			    const uintptr_t *slot)
{
	const uint32_t flags = action_of(site) ? action_of(site)->flags : 0;

	if (!(flags & (FTR_ACTION_OWN_ENTER | FTR_ACTION_OWN_LEAVE)))
		return false;
	(flags & FTR_ACTION_OWN_ENTER ? record_cyg_entry : record_cyg_exit)(
		arch_first_argument(registers), arch_second_argument(registers),
		arch_read_return(slot), (uintptr_t)(slot + 1));
	return true;
}

void hook_planned(struct hook_registers *registers)
{
	uintptr_t *slot = arch_usual_return_slot(registers, true);

	if ((!is_programs_call(registers, *slot) && *slot != (uintptr_t)probe_caller) ||
	    !tracing() || is_muted(*slot))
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

	if (record_own_hook(site, registers, slot) ||
	    !record_entry(site, &key, registers, (uintptr_t)slot))
		return;
	*slot = return_address_for(site, &key);
	poll_unless_stubbed(site, (uintptr_t)slot);
}

void hook_return(struct hook_registers *registers)
{
	const struct site *site = stub_site(registers->hook);

	/* The call may have begun in an earlier session. */
	if (!tracing() || site_tag(site) == TAG_IGNORED)
		return;
	step_catch_up();
	record(site, true, registers, arch_returned_position(registers));
	if (action_of(site))
		scope_note_return(action_of(site), arch_returned_position(registers));
}
