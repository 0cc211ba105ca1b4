#include "site/action.h"

#include "session/clock.h"
#include "session/plan_request.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"

const struct ftr_action *action_for(ftr_address address)
{
	const uint32_t module = ftr_address_module(address);
	const struct ftr_plan *plan =
		shared->has_actions || shared->modules[module].traits.has_actions ?
			plan_await(module) :
			NULL;
	uint64_t offset = ftr_address_offset(address);

	if (!plan || !plan->actions)
		return NULL;

	const struct ftr_action *action = ftr_plan_actions(plan);

	for (size_t left = plan->actions; left > 1; left -= left / 2)
		action += action[left / 2].address <= offset ? left / 2 : 0;
	return offset - action->address < action->size ? action : NULL;
}

static void announce(uint32_t flag)
{
	ftr_announce_trigger(shared, clock_now(), this_thread.stream << FTR_ACTION_BITS | flag);
	/* A trigger acts only on later times, so the thread's next event must have a later one. */
	clock_after(1);
}

void action_before_entry(const struct ftr_action *action)
{
	if (action->flags & FTR_ACTION_ON && session_is_toggled_off())
		toggle_set_tracing(true);
}

void action_after_entry(const struct ftr_action *action)
{
	uint32_t off = !!(action->flags & FTR_ACTION_OFF);

	if (action->flags & (FTR_ACTION_ON | FTR_ACTION_OFF) &&
	    __atomic_load_n(&shared->triggered_off, __ATOMIC_RELAXED) != off &&
	    __atomic_exchange_n(&shared->triggered_off, off, __ATOMIC_RELAXED) != off)
		announce(off ? FTR_ACTION_OFF : FTR_ACTION_ON);
	if (action->flags & FTR_ACTION_FINISH) {
		announce(FTR_ACTION_FINISH);
		thread_drop_counts();
		__atomic_store_n(&shared->finished, 1, __ATOMIC_RELAXED);
	}
}
