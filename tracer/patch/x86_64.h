/* The parts of x86-64's patcher; patcher.h describes them. */
#pragma once

#include "patch/slots.h"
#include "symbols/x86_64.h"

#define X86_64_PATCH_SIZE 5

bool x86_64_reads_return_address(const struct function_code *function, address_list *exits);
void x86_64_add_trampolines(struct plan_builder *builder, const struct moved_code *prologues,
			    size_t count);
void x86_64_redirect_calls(struct slot_search *search, const struct load *load);

/*
 * Whether the loaded address is surely never stored, passed on or compared, so that a thunk's would
 * do.
 */
bool x86_64_is_only_called(struct slot_search *search, const struct instruction *load);
