/* The events that `ftr script` sends to its runner, in order of time; see script_runner.py. */
#pragma once

#include "analysis/read/selection.h"

/* Ends early if the reader has gone. */
void send_script_events(const struct selection *selection, int socket);
