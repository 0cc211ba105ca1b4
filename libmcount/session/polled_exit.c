#include "session/polled_exit.h"

#include <ftr/protocol.h>

#include "session/session.h"
#include "session/thread.h"
#include "system/kernel.h"

/* Only the innermost calls are polled. The recorder infers the other exits from positions alone. */
#define MAX_POLLED 16

/*
 * A ring. A signal handler that interrupts a change can lose an entry or repeat its end, which is
 * harmless: the recorder ignores an end that matches no open call. It can also leave the top at an
 * entry that was never written, and the count below 0.
 */
static THREAD_LOCAL struct polled_call {
	const uintptr_t *slot;
	uintptr_t address;
	uint32_t tag;
} calls[MAX_POLLED];
static THREAD_LOCAL unsigned top;
static THREAD_LOCAL int count;
static THREAD_LOCAL uint32_t session; /* sessions_left, when the calls began */

void polled_exit_add(uint32_t tag, uintptr_t position, uintptr_t address)
{
	calls[++top % MAX_POLLED] =
		(struct polled_call){ (const uintptr_t *)position, address, tag };
	count = count < 0 || session != sessions_left ? 1 : count + (count < MAX_POLLED);
	session = sessions_left;
	thread_allow_fast_paths(false);
}

void polled_exit_check(uintptr_t stack)
{
	if (count <= 0 || session != sessions_left || this_thread.in_runtime)
		return;
	for (; count > 0; count--, top--) {
		const struct polled_call call = calls[top % MAX_POLLED];

		if (!call.slot || !call.tag)
			continue;
		/*
		 * If the stack is above a call that still looks open, the recorder decides whether
		 * the call returned or the stack was switched.
		 */
		if (!arch_call_may_be_open(call.slot, call.address))
			thread_record(call.tag + 1, ftr_position((uintptr_t)call.slot));
		else if (stack < (uintptr_t)call.slot)
			return;
	}
	thread_allow_fast_paths(true);
}
