#include "session.h"

#include "calls.h"
#include "events.h"
#include "greenlets.h"
#include "thread_names.h"

uint32_t session_number;

/* A process that began under the recorder is ready at once, and has no open calls. */
static uint32_t ready_number;
static bool is_setting_up;

static void note_end(void)
{
	__atomic_add_fetch(&session_number, 1, __ATOMIC_RELAXED);
}

uint32_t session_watch_end(void)
{
	const uint32_t number = __atomic_load_n(&session_number, __ATOMIC_RELAXED);

	ftr_synthetic_watch_end(note_end);
	return number;
}

void session_begin_setup(uint32_t number)
{
	__atomic_store_n(&is_setting_up, true, __ATOMIC_SEQ_CST);
	stack.session = number;
}

void session_end_setup(uint32_t number)
{
	__atomic_store_n(&ready_number, number, __ATOMIC_SEQ_CST);
	__atomic_store_n(&is_setting_up, false, __ATOMIC_SEQ_CST);
}

bool session_catch_up(bool begins_call)
{
	if (__atomic_load_n(&is_setting_up, __ATOMIC_SEQ_CST))
		return false;

	TRACER_WORK;
	const uint32_t number = __atomic_load_n(&session_number, __ATOMIC_RELAXED);

	stack_forget();
	if (number != __atomic_load_n(&ready_number, __ATOMIC_SEQ_CST)) {
		events_stop();
		return false;
	}
	stack.session = number;
	calls_resume_open(begins_call);
	thread_names_take_own();
	/* The thread may have been switching all along, with only one greenlet in Python. */
	greenlets_watch();
	return true;
}
