/* The functions that each folder of arch/ defines. Its arch.h adds what is inline. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct hook_registers;

/*
 * Where the function's return address really is, or NULL if that is unsure. Code is readable from
 * code_start to the hook. The frame is what else the CPU's code needs to know to replace that
 * address; it is the same for each call, and is left 0 if there is nothing to know.
 */
uintptr_t *arch_find_return_slot(struct hook_registers *registers, bool at_entry,
				 uintptr_t code_start, uint32_t *frame);

/* Whether a call that began with this return address in this slot may still be running. */
bool arch_call_may_be_open(const uintptr_t *slot, uintptr_t address);

/* FTR_SITE_SIGNAL, FTR_SITE_UNCALLED or 0, for a return address in readable code. */
unsigned arch_classify_caller(uintptr_t caller, uintptr_t code_start);

/* A bare return instruction at the end of this _fini, to disguise a call with; or 0. */
uintptr_t arch_find_disguise(uintptr_t fini);

bool arch_has_shadow_stack(void);
/* Whether return addresses may be replaced. */
bool arch_allows_stubs(void);

/* Write the code for the stub, or the thunk, that will live at address. */
void arch_write_stub(uint8_t *code, uintptr_t address);
void arch_write_thunk(uint8_t *code, uintptr_t address);

void planned_hook(void) __attribute__((visibility("hidden")));

/* The patched function that a trampoline's hook belongs to. */
uintptr_t arch_patched_function(uintptr_t hook);

/* An empty function with a hook, and the return addresses that its sites have. */
struct arch_probe {
	void (*function)(void);
	uintptr_t hook, exit_hook, caller;
};

/* For an enum ftr_site_kind. */
struct arch_probe arch_probe(unsigned kind);
void arch_run_probe(void (*function)(void), unsigned calls, void *stack_end)
	__attribute__((visibility("hidden")));

/*
 * Calls code that may use vector registers. The scratch space is ARCH_VECTOR_SCRATCH bytes, zeroed
 * and page-aligned.
 */
void arch_call_saving_vectors(void (*function)(void *), void *argument, void *scratch);

/* By an enum ftr_source; 0 if the hooks do not keep it. */
uint64_t arch_read_register(const struct hook_registers *registers, unsigned source);
/* Leaves the words alone if no value is there. */
void arch_read_x87(uint64_t words[2]);
