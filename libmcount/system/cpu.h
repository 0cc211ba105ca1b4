/* The functions that each folder of arch/ defines. Each folder's arch.h adds the inline ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hook_registers;

/*
 * Where the function's return address really is, or NULL if that is uncertain. Code is readable
 * from code_start to the hook. The frame receives whatever else this CPU needs to replace that
 * address. It is the same for each call, and is left 0 if nothing is needed.
 */
uintptr_t *arch_find_return_slot(struct hook_registers *registers, bool at_entry,
				 uintptr_t code_start, uint32_t *frame);

/* Whether a call that began with this return address in this slot may still be running. */
bool arch_call_may_be_open(const uintptr_t *slot, uintptr_t address);

/* FTR_SITE_SIGNAL, FTR_SITE_UNCALLED or 0, for a return address in readable code. */
unsigned arch_classify_caller(uintptr_t caller, uintptr_t code_start);

/* A bare return instruction at the end of this _fini, or 0; see wrap/loader.h. */
uintptr_t arch_find_proxy_return(uintptr_t fini);

bool arch_has_shadow_stack(void);
/* Whether return addresses may be replaced. */
bool arch_allows_stubs(void);

/* These write the code of the stub, or of the thunk, that will live at the address. */
void arch_write_stub(uint8_t *code, uintptr_t address);
void arch_write_thunk(uint8_t *code, uintptr_t address);

void planned_hook(void) __attribute__((visibility("hidden")));

/* The patched function that a trampoline's hook belongs to. */
uintptr_t arch_patched_function(uintptr_t hook);

/* The count cell of that trampoline, or NULL; see struct ftr_counting_head. */
uint64_t *arch_count_cell(uintptr_t hook);

struct code_change {
	uintptr_t address;
	uint64_t bytes;
	size_t size;
};

/*
 * What stops a patch, or a call, from reaching the hook that returns here. Size 0 if nothing can.
 */
struct code_change arch_change_to_unhook(bool is_patch, uintptr_t hook);

/* Makes such a change as one store. Only one thread at a time may do so. */
bool arch_change_code(const struct code_change *change);

/* Calls a probe that many times, on another stack; see probes.S. */
void arch_run_probe(void (*function)(void), unsigned calls, void *stack_end)
	__attribute__((visibility("hidden")));

/*
 * Calls code that may use vector registers. The scratch space has ARCH_VECTOR_SCRATCH bytes, and is
 * zeroed and page-aligned.
 */
void arch_call_saving_vectors(void (*function)(void *), void *argument, void *scratch);

/* The source is an enum ftr_source. Returns 0 if the hooks do not save that register. */
uint64_t arch_read_register(const struct hook_registers *registers, unsigned source);
/* Reads st0. Leaves the words alone if the x87 stack is empty. */
void arch_read_x87(uint64_t words[2]);
