/*
 * Copies arguments and return values into a thread's stream. Safe in hooks, and never faults.
 *
 * Memory other than the stack's top page is read with process_vm_readv, which cannot fault. The
 * recorder turns the bytes into text, since only the recorder is sure to have the DWARF.
 */
#pragma once

#include <ftr/capture.h>

#include "arch.h"

/* Like thread_record, with the captured bytes before the event. */
bool capture_record(const struct ftr_capture *captures, size_t count,
		    const struct hook_registers *registers, uint32_t tag, uintptr_t return_slot);

struct site;

/*
 * hooks.S calls these for a site that has an action. If they return false, the slow path starts
 * over.
 */
bool capture_entry_fast(const struct hook_registers *registers, uintptr_t *return_slot,
			const struct site *site);
bool capture_return_fast(const struct hook_registers *registers, uintptr_t return_slot,
			 const struct site *site);
