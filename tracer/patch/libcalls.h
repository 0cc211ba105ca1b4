/* Plans the redirection of a file's library calls. */
#pragma once

#include "patch/plan_builder.h"
#include "symbols/imports.h"

/*
 * Adds the imports to be traced, if traced is set. If trampolines may exist, also adds the imports
 * through which an unwinder looks for tables. Call this before adding the trampolines.
 */
void libcalls_plan(struct plan_builder *builder, struct binary *binary, const import_list *imports,
		   bool traced, bool trampolines);
