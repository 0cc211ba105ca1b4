/*
 * The recorder's main loop, which alone decides when to drain and how far.
 *
 * The loop polls while chunks keep coming, and otherwise sleeps on the segment's doorbell, a futex.
 * Signals ring the doorbell too, so requests and ptrace stops need no other thread.
 */
#pragma once

#include "record/launch/run.h"
#include "record/requests.h"

/* Returns when the run is over. Its streams have yet to be ended. */
void loop_follow(struct run *run, struct output *output, struct requests *requests);
