#include "session/module.h"

#include <sys/auxv.h>

#include "session/module_file.h"
#include "session/process.h"
#include "session/session.h"
#include "session/wait.h"
#include "system/bytes.h"
#include "system/kernel.h"
#include "system/link_map.h"
#include "system/table.h"

#define LOADED_MODULES 4096

enum slot_state {
	SLOT_FREE,
	SLOT_BUSY,
	SLOT_LOADED,
};

static struct slot {
	struct module module;
	uint64_t name_hash; /* another file can be loaded at the same addresses */
	uint32_t state; /* stored (release) after the rest */
} * slots;

static uint32_t slots_used;
static PER_SESSION uintptr_t executable_start;

/* This is too large for a hook's stack. */
struct scratch {
	char vectors[ARCH_VECTOR_SCRATCH];
	char path[PATH_MAX];
	uintptr_t address, vdso;
	struct loaded_file file;
	bool found;
};

static uint64_t hash_name(const struct loaded_file *file)
{
	return bytes_hash(1, file->name, text_length(file->name));
}

static bool change_state(struct slot *slot, uint32_t from, uint32_t to)
{
	return __atomic_compare_exchange_n(&slot->state, &from, to, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

void module_init(void)
{
	slots = slots ?: table_take(LOADED_MODULES * sizeof(*slots));
}

void module_reset(void)
{
	while (slots_used)
		slots[--slots_used].state = SLOT_FREE;
}

static void remember(const struct module *module, const struct loaded_file *file)
{
	for (uint32_t i = 0; slots && i < LOADED_MODULES; i++) {
		if (!change_state(&slots[i], SLOT_FREE, SLOT_BUSY))
			continue;
		slots[i].module = *module;
		slots[i].name_hash = hash_name(file);
		__atomic_store_n(&slots[i].state, SLOT_LOADED, __ATOMIC_RELEASE);

		uint32_t used = __atomic_load_n(&slots_used, __ATOMIC_RELAXED);

		while (used <= i &&
		       !__atomic_compare_exchange_n(&slots_used, &used, i + 1, false,
						    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			;
		return;
	}
}

static void ask_loader(void *argument)
{
	struct scratch *scratch = argument;

	if (!scratch->address)
		scratch->address = getauxval(AT_ENTRY);
	scratch->vdso = getauxval(AT_SYSINFO_EHDR);
	scratch->found = link_map_find(scratch->address, &scratch->file);
}

/* Address 0 stands for the executable's entry point. */
static struct module discover(uintptr_t address)
{
	struct scratch *scratch = kernel_allocate(sizeof(*scratch));
	struct module module = { 0 };

	if (!scratch)
		return module;
	scratch->address = address;
	arch_call_saving_vectors(ask_loader, scratch, scratch->vectors);
	if (scratch->found) {
		const struct loaded_file *file = &scratch->file;

		module.start = file->start;
		module.end = file->end;
		/* The vDSO has no file. On Arm64, signal handlers return to it. */
		if (module.start != scratch->vdso)
			module.index = module_file_share(file, scratch->path);
		if (module.index && !shared->modules[module.index].mapping.pid)
			module_note_mapping(&module);
		module.bias = module.index ? file->bias : 0;
		remember(&module, file);
	}
	kernel_free(scratch, sizeof(*scratch));
	return module;
}

struct module module_find(uintptr_t address)
{
	uint32_t used = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE);

	for (const struct slot *slot = slots; slot < slots + used; slot++)
		if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) == SLOT_LOADED &&
		    address >= slot->module.start && address < slot->module.end)
			return slot->module;
	return address ? discover(address) : (struct module){ 0 };
}

bool module_is_ours(uintptr_t address)
{
	extern char __ehdr_start[] __attribute__((visibility("hidden")));
	extern char tables_end[] __attribute__((visibility("hidden")));

	return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)tables_end;
}

struct module module_of_executable(void)
{
	const uintptr_t start = __atomic_load_n(&executable_start, __ATOMIC_RELAXED);
	const struct module module = start ? module_find(start) : discover(0);

	__atomic_store_n(&executable_start, module.start, __ATOMIC_RELAXED);
	return module;
}

void module_note_mapping(const struct module *module)
{
	shared->modules[module->index].mapping =
		(struct ftr_mapping){ module->start, process_foreign_namespace(),
				      (int32_t)SYSCALL(SYS_getpid) };
}

static bool has_reached(uint32_t index, enum ftr_module_state state)
{
	return __atomic_load_n(&shared->modules[index].state, __ATOMIC_SEQ_CST) >= state;
}

static void wait_for_state(uint32_t index, enum ftr_module_state state)
{
	for (struct wait wait = { .answers = &shared->module_answers };
	     index && wait_continues(&wait);) {
		if (has_reached(index, state))
			break;
		session_post(shared->posted_modules, index);
	}
}

struct ftr_traits module_open(const struct module *module)
{
	if (!module->index)
		return (struct ftr_traits){ 0 };
	if (!has_reached(module->index, FTR_MODULE_OPENED)) {
		module_note_mapping(module);
		wait_for_state(module->index, FTR_MODULE_OPENED);
	}
	return shared->modules[module->index].traits;
}

void module_note_traced(const struct module *module)
{
	uint8_t *is_traced = &shared->modules[module->index].has_traced_code;

	if (module->index && !__atomic_load_n(is_traced, __ATOMIC_RELAXED)) {
		__atomic_store_n(is_traced, true, __ATOMIC_SEQ_CST);
		if (has_reached(module->index, FTR_MODULE_OPENED)) {
			session_post(shared->posted_modules, module->index);
			session_wake_if_sleeping();
		}
	}
	module_open(module);
}

static void wait_for_symbols(uint32_t index)
{
	if (__atomic_load_n(&shared->modules[index].has_traced_code, __ATOMIC_RELAXED))
		wait_for_state(index, FTR_MODULE_SYMBOLIZED);
}

void module_wait_until_symbolized(void)
{
	uint32_t used = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE);

	for (const struct slot *slot = slots; slot < slots + used; slot++)
		if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) == SLOT_LOADED)
			wait_for_symbols(slot->module.index);
}

static bool still_loaded(const struct slot *slot)
{
	struct loaded_file file;

	return link_map_find(slot->module.start, &file) && file.start == slot->module.start &&
	       hash_name(&file) == slot->name_hash;
}

void module_forget_unloaded(void (*forget)(uintptr_t start, uintptr_t end))
{
	uint32_t used = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE);

	for (struct slot *slot = slots; slot < slots + used; slot++) {
		if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) != SLOT_LOADED ||
		    still_loaded(slot) || !change_state(slot, SLOT_LOADED, SLOT_BUSY))
			continue;
		forget(slot->module.start, slot->module.end);
		wait_for_symbols(slot->module.index);
		__atomic_store_n(&slot->state, SLOT_FREE, __ATOMIC_RELEASE);
	}
}
