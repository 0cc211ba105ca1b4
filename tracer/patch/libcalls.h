/*
 * Plans the redirection of a file's library calls.
 *
 * A JUMP_SLOT gets the address of a thunk. Its relocation is pointed at the thunk's target, so the
 * loader still binds lazily, with its own scopes, versions and ifuncs. A GLOB_DAT slot must keep
 * its value; see slots.h. A call gets no thunk if the plan of the callee's file says that the
 * callee has a hook.
 */
#pragma once

#include "patch/plan_builder.h"
#include "symbols/imports.h"

/*
 * Adds the imports to be traced, if traced is set. If trampolines may exist, also adds the imports
 * through which an unwinder looks for tables. Call this before adding the trampolines.
 */
void libcalls_plan(struct plan_builder *builder, struct binary *binary, const import_list *imports,
		   bool traced, bool trampolines);
