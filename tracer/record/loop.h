/* The recorder's main loop, which alone decides when to drain and how far. */
#pragma once

#include "record/launch/run.h"
#include "record/requests.h"

/* Returns when the run is over. Its streams have yet to be ended. */
void loop_follow(struct run *run, struct output *output, struct requests *requests);
