#include "plan/apply.h"

#include <sys/single_threaded.h>

#include "arch.h"
#include "edits.h"
#include "plan/callee.h"
#include "site/unhook.h"
#include "system/bytes.h"
#include "system/kernel.h"

/* Makes some of the file's bytes writable. If that fails, notes the failure and returns NULL. */
static void *open_bytes(struct apply_context *context, uint64_t address, size_t size)
{
	void *bytes = image_bytes(context->image, address, size);

	if (bytes && image_unprotect(context->image, bytes))
		return bytes;
	context->failure = bytes ? FTR_FAILED_PROTECTED : FTR_FAILED_CHANGED;
	return NULL;
}

static uint64_t read_word(const struct image *image, uint64_t address)
{
	const void *bytes = image_bytes(image, address, sizeof(uint64_t));
	uint64_t word = 0;

	if (bytes)
		bytes_copy(&word, bytes, sizeof(word));
	return word;
}

/* A file that was loaded with RTLD_DEEPBIND reaches the loader without the runtime's wrappers. */
static bool needs_real_return(const struct apply_context *context, const struct ftr_import *import)
{
	return import->flags & FTR_IMPORT_ENTRY_ONLY ||
	       (import->flags & FTR_IMPORT_LOADER &&
		(!ARCH_HAS_PROXY_RETURN || context->images->binds_deeply));
}

/* The thunk for calls that would go to target, or NULL if they are to stay as they are. */
static struct thunk *make_thunk(struct apply_context *context, const struct ftr_import *import,
				uintptr_t target)
{
	const struct image *image = context->image;

	if (!target || !(context->program_is_traced || context->plan->flags & FTR_PLAN_TRACED))
		return NULL;

	struct callee callee = callee_find(context->images, image, import, target);

	if (callee.is_hooked || (callee.passes_through_program && context->program_is_traced))
		return NULL;

	struct thunk *thunk = thunk_add(&context->changes->thunks);

	if (!thunk) {
		context->failure = FTR_FAILED_NO_ROOM;
		return NULL;
	}
	*thunk = (struct thunk){ .target = target,
				 .slot = image->bias + import->slot,
				 .callee = callee.address,
				 .entry_only = needs_real_return(context, import),
				 .is_unresolved = !callee.address };
	context->changes->has_unresolved_thunks |= thunk->is_unresolved;
	return thunk;
}

/* What an unwinder is to call instead of the import; or 0. */
static uintptr_t replacement_for(const struct ftr_import *import)
{
	return import->flags & FTR_IMPORT_FINDS_FILE  ? (uintptr_t)trampoline_area_find_object :
	       import->flags & FTR_IMPORT_LISTS_FILES ? (uintptr_t)trampoline_area_iterate :
							0;
}

/*
 * The program may take the function's address from such a slot, so the slot keeps its value and the
 * calls use a cell.
 */
static void fill_cell(struct apply_context *context, const struct ftr_import *import)
{
	uintptr_t target = read_word(context->image, import->slot);

	if (target && replacement_for(import)) {
		target = replacement_for(import);
	} else {
		struct thunk *thunk = make_thunk(context, import, target);

		target = thunk ? thunk_entry(thunk) : target;
	}
	*(uintptr_t *)(context->changes->area->start + import->cell) = target;
}

static void replace_slot(struct apply_context *context, const struct ftr_import *import)
{
	const struct image *image = context->image;
	uintptr_t target = read_word(image, import->slot), entry = replacement_for(import);

	if (read_word(image, import->relocation) != import->slot) {
		context->failure = FTR_FAILED_CHANGED;
		return;
	}

	uintptr_t *slot = open_bytes(context, import->slot, sizeof(*slot));

	if (!slot)
		return;
	if (!entry) {
		struct thunk *thunk = make_thunk(context, import, target);

		if (!thunk)
			return;
		/*
		 * The loader still binds the function lazily, but stores the result in the thunk.
		 */
		if (image_holds(image, target)) {
			ElfW(Rela) *relocation =
				open_bytes(context, import->relocation, sizeof(*relocation));

			if (!relocation)
				return;
			relocation->r_offset = (uintptr_t)&thunk->target - image->bias;
		}
		entry = thunk_entry(thunk);
	}
	__atomic_store_n(slot, entry, __ATOMIC_RELEASE);
	context->changes->canary = import->slot;
}

static void make_edit(struct apply_context *context, const struct ftr_edit *edit)
{
	uint8_t *bytes = open_bytes(context, edit->address, edit->size), after[FTR_EDIT_SIZE];

	if (!bytes)
		return;
	/* A debugger may have put a breakpoint there. */
	if (!bytes_equal(bytes, edit->before, edit->size)) {
		context->failure = FTR_FAILED_CHANGED;
		return;
	}
	bytes_copy(after, edit->after, edit->size);
	if (edit->ends_in_displacement) {
		uint32_t displacement;
		uint8_t *field = after + edit->size - sizeof(displacement);

		bytes_copy(&displacement, field, sizeof(displacement));
		displacement =
			arch_move_target(displacement, (uintptr_t)context->changes->area->start -
							       context->image->bias);
		bytes_copy(field, &displacement, sizeof(displacement));
	}
	bytes_copy(bytes, after, edit->size);
	__builtin___clear_cache((char *)bytes, (char *)bytes + edit->size);
	context->changes->canary = context->changes->canary ?: edit->address;
}

/*
 * The first write to each page of code copies it, and a fault for each costs more than the copy. So
 * the pages of a run of edits that leaves none out are copied at once. Returns the run's end.
 */
static const struct ftr_edit *copy_pages(struct apply_context *context,
					 const struct ftr_edit *first, const struct ftr_edit *end)
{
	const uint64_t page = arch_page_size();
	const struct ftr_edit *last = first;

	while (last + 1 < end && (last[1].address & -page) - (last->address & -page) <= page)
		last++;

	const uint64_t size = last->address - first->address;
	void *bytes = (last->address ^ first->address) & -page ?
			      image_bytes(context->image, first->address, size) :
			      NULL;

	if (bytes && image_unprotect(context->image, bytes))
		kernel_populate(bytes, size);
	return last + 1;
}

static void make_edits(struct apply_context *context)
{
	const struct ftr_edit *edit = ftr_plan_edits(context->plan);
	const struct ftr_edit *end = edit + context->plan->edits;

	while (edit < end)
		for (const struct ftr_edit *run_end = copy_pages(context, edit, end);
		     edit < run_end; edit++)
			make_edit(context, edit);
}

static enum ftr_plan_failure prepare_edits(struct apply_context *context)
{
	const struct ftr_plan *plan = context->plan;
	const struct ftr_import *imports = ftr_plan_imports(plan);

	if (plan->flags & FTR_PLAN_RUNS_UNANNOUNCED && !__libc_single_threaded)
		return FTR_FAILED_RUNNING;
	/* A moved call returns to an address that no call has pushed. */
	if (plan->unwind_table && arch_has_shadow_stack())
		return FTR_FAILED_SHADOW_STACK;
	if (!plan->trampoline_area_size)
		return 0;
	context->changes->area = trampoline_area_create(context->image, plan);
	if (!context->changes->area)
		return FTR_FAILED_NO_ROOM;
	for (const struct ftr_import *import = imports; import < imports + plan->imports; import++)
		if (!import->relocation)
			fill_cell(context, import);
	return trampoline_area_seal(context->changes->area) ? 0 : FTR_FAILED_PROTECTED;
}

void plan_apply(struct apply_context *context)
{
	const struct ftr_plan *plan = context->plan;
	const struct ftr_import *imports = ftr_plan_imports(plan);
	struct changes *changes = context->changes;
	enum ftr_plan_failure obstacle = plan->edits ? prepare_edits(context) : 0;

	for (const struct ftr_import *import = imports; import < imports + plan->imports; import++)
		if (import->relocation)
			replace_slot(context, import);
	if (!obstacle)
		make_edits(context);
	image_protect(context->image);
	changes->canary_value = read_word(context->image, changes->canary);
	if (changes->canary)
		unhook_spare(context->image->bias + changes->canary);
	if (obstacle || context->failure)
		plan_report(image_index(context->image), obstacle ?: context->failure);
}

void plan_resolve_again(const struct apply_context *context)
{
	const struct image *image = context->image;
	const struct ftr_import *imports = ftr_plan_imports(context->plan);

	for (uint32_t i = 0; i < context->plan->imports; i++) {
		struct thunk *thunk = thunk_at(read_word(image, imports[i].slot));

		if (!thunk || !thunk->is_unresolved || !image_holds(image, thunk->target))
			continue;

		struct callee callee =
			callee_find(context->images, image, &imports[i], thunk->target);

		thunk->callee = callee.address;
		thunk->is_hooked = callee.is_hooked;
	}
}

bool changes_remain(const struct changes *changes, const struct image *image)
{
	return !changes->canary || read_word(image, changes->canary) == changes->canary_value;
}

void changes_release(struct changes *changes)
{
	trampoline_area_destroy(changes->area);
	thunk_drop_all(&changes->thunks);
	*changes = (struct changes){ 0 };
}
