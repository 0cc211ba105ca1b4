/* Starts to trace an interpreter that is running, when the recorder has loaded this library late.
 */
#include <ftr/attach.h>
#include <pthread.h>
#include <unistd.h>

#include "events.h"
#include "session.h"

#define LOOK_US 200

uint8_t ftr_python_is_starting;

/*
 * The borrowed thread may be anywhere in the interpreter, and the main thread may never come to a
 * pending call. So a thread of our own waits for the GIL, as any other would, and then ends.
 */
static void set_up(void)
{
	mute_begin();
	/* The clock runs from when the session is joined, and calls are recorded a little later. */
	while (!ftr_synthetic_active() && ftr_synthetic_clock())
		usleep(LOOK_US);

	const uint32_t number = session_watch_end();

	if (!ftr_synthetic_active())
		return;
	if (!py.Py_IsInitialized()) {
		ftr_synthetic_warn("no Python calls: the process had not started its interpreter");
		return;
	}

	const int state = py.PyGILState_Ensure();

	session_begin_setup(number);
	events_stop();
	events_start(true, true);
	session_end_setup(number);
	py.PyGILState_Release(state);
}

static void *run_set_up(void *unused)
{
	set_up();
	__atomic_store_n(&ftr_python_is_starting, false, __ATOMIC_RELEASE);
	return unused;
}

uint64_t ftr_python_attach(const void *interpreter)
{
	static bool is_found;
	pthread_t thread;

	/* Threads that have never been traced must catch up too. */
	__atomic_add_fetch(&session_number, 1, __ATOMIC_RELAXED);
	is_found = is_found || api_find(NULL) || api_find(interpreter);
	ftr_python_is_starting = true;
	/* The thread inherits a mask that blocks the program's signals. */
	return is_found && !pthread_create(&thread, NULL, run_set_up, NULL) &&
	       !pthread_detach(thread);
}
