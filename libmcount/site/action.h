/* What the user's filters and triggers ask of the runtime for single functions. Safe in hooks. */
#pragma once

#include <ftr/plan.h>
#include <ftr/protocol.h>

/*
 * The action of the function or GOT slot that holds the address, or NULL. This may wait for the
 * recorder, once for each file.
 */
const struct ftr_action *action_for(ftr_address address);

/* Lets a trace_on trigger undo 'ftr control off'. Call it before recording the entry. */
void action_before_entry(const struct ftr_action *action);

/* Fires the action's triggers. Call it after recording the entry. */
void action_after_entry(const struct ftr_action *action);
