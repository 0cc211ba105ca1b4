/*
 * Finds a thread that can call dlopen: one that holds no lock of the loader or of malloc. Its stack
 * must show that, since those locks cannot be seen from outside.
 */
#pragma once

#include "record/attach/halt.h"

/*
 * Stops one thread after another, blocked ones first, and returns the first that will do, still
 * stopped. Returns NULL if none has turned up by the deadline.
 */
struct held_thread *safe_point_find(struct halt *halt);
