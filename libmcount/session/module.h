/*
 * The ELF files that are loaded in this process. Lock-free and safe in hooks, in an active session.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

/*
 * Where a file is loaded. For code outside any file all fields are zero, so its addresses stay
 * absolute.
 */
struct module {
	uintptr_t start, end;
	uintptr_t bias;
	uint32_t index; /* in ftr_shared.modules */
};

/* Call these when a session begins, and when it is left. */
void module_init(void);
void module_reset(void);

struct module module_find(uintptr_t address);

static inline ftr_address module_address(const struct module *module, uintptr_t address)
{
	return ftr_address_make(module->index, address - module->bias);
}

/* Whether the address is in the runtime's own file. */
bool module_is_ours(uintptr_t address);

struct module module_of_executable(void);

/*
 * Tells the recorder that this process has the file mapped. The caller then waits for the recorder,
 * so that the mapping stays.
 */
void module_note_mapping(const struct module *module);

/* Returns once the recorder has opened the file, which may be deleted straight after use. */
struct ftr_traits module_open(const struct module *module);

/*
 * Like module_open, for a file whose code is being traced. The recorder then reads its symbols too.
 */
void module_note_traced(const struct module *module);

/*
 * Returns once the recorder has read the symbols of all traced files, which may then be
 * overwritten.
 */
void module_wait_until_symbolized(void);

/*
 * Calls forget for each module that has been unloaded, and waits until its symbols have been read.
 * Not for hooks.
 */
void module_forget_unloaded(void (*forget)(uintptr_t start, uintptr_t end));
