#include "plan/apply.h"

#include <sys/single_threaded.h>

#include "arch.h"
#include "edits.h"
#include "plan/callee.h"
#include "session/session.h"
#include "site/unhook.h"
#include "system/bytes.h"
#include "system/kernel.h"

static uint64_t read_word(const struct image *image, uint64_t address)
{
	const void *bytes = image_bytes(image, address, sizeof(uint64_t));
	uint64_t word = 0;

	if (bytes)
		bytes_copy(&word, bytes, sizeof(word));
	return word;
}

/* The word as it will be. Only the interposed slots, which come first, are changed twice. */
static uint64_t read_slot(const struct apply_context *context, uint64_t address)
{
	const struct ftr_edit *edits = context->changes->journal.edits;
	uint64_t word = read_word(context->image, address);

	for (uint32_t i = 0; i < context->interposed; i++)
		if (edits[i].address == context->image->bias + address)
			bytes_copy(&word, edits[i].after, sizeof(word));
	return word;
}

static void change_word(struct apply_context *context, uint64_t address, uint64_t value)
{
	if (!image_bytes(context->image, address, sizeof(value)))
		context->failure = FTR_FAILED_CHANGED;
	else
		journal_add_word(&context->changes->journal, context->image->bias + address,
				 read_slot(context, address), value);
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

	struct thunk *thunk = thunk_add(&context->changes->thunks, image->bias + import->slot);

	if (!thunk) {
		context->failure = FTR_FAILED_NO_ROOM;
		return NULL;
	}
	/* A retired thunk may be in use, so its target is never cleared. */
	thunk->target = target;
	thunk->slot = image->bias + import->slot;
	thunk->callee = callee.address;
	thunk->entry_only = needs_real_return(context, import);
	thunk->is_unresolved = !callee.address;
	thunk->is_hooked = false;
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
	uintptr_t target = read_slot(context, import->slot);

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
	uintptr_t target = read_slot(context, import->slot), entry = replacement_for(import);

	if (read_word(image, import->relocation) != import->slot) {
		context->failure = FTR_FAILED_CHANGED;
		return;
	}
	if (!entry) {
		struct thunk *thunk = make_thunk(context, import, target);

		if (!thunk)
			return;
		/*
		 * The loader still binds the function lazily, but stores the result in the thunk.
		 */
		if (image_holds(image, target))
			change_word(context, import->relocation,
				    (uintptr_t)&thunk->target - image->bias);
		entry = thunk_entry(thunk);
	}
	change_word(context, import->slot, entry);
}

static void add_edit(struct apply_context *context, struct ftr_edit edit)
{
	struct ftr_journal *journal = &context->changes->journal;

	edit.address = (uintptr_t)image_bytes(context->image, edit.address, edit.size);
	if (!edit.address) {
		context->failure = FTR_FAILED_CHANGED;
		return;
	}
	if (edit.ends_in_displacement) {
		uint32_t displacement;
		uint8_t *field = edit.after + edit.size - sizeof(displacement);

		bytes_copy(&displacement, field, sizeof(displacement));
		displacement =
			arch_move_target(displacement, (uintptr_t)context->changes->area->start -
							       context->image->bias);
		bytes_copy(field, &displacement, sizeof(displacement));
	}
	journal->edits[journal->count++] = edit;
}

static void write_edit(struct apply_context *context, const struct ftr_edit *edit)
{
	uint8_t *bytes = (uint8_t *)edit->address;

	if (!image_unprotect(context->image, bytes)) {
		context->failure = FTR_FAILED_PROTECTED;
	} else if (edit->is_word) {
		uint64_t word;

		bytes_copy(&word, edit->after, sizeof(word));
		__atomic_store_n((uint64_t *)edit->address, word, __ATOMIC_RELEASE);
	} else if (!bytes_equal(bytes, edit->before, edit->size)) {
		/* A debugger may have put a breakpoint there. */
		context->failure = FTR_FAILED_CHANGED;
	} else {
		bytes_copy(bytes, edit->after, edit->size);
		__builtin___clear_cache((char *)bytes, (char *)bytes + edit->size);
	}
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
	void *bytes =
		(last->address ^ first->address) & -page ?
			image_bytes(context->image, first->address - context->image->bias, size) :
			NULL;

	if (bytes && image_unprotect(context->image, bytes))
		kernel_populate(bytes, size);
	return last + 1;
}

void changes_write(struct apply_context *context)
{
	const struct ftr_journal *journal = &context->changes->journal;

	for (const struct ftr_edit *edit = journal->edits, *end = edit + journal->count;
	     edit < end;)
		for (const struct ftr_edit *run_end = copy_pages(context, edit, end);
		     edit < run_end; edit++)
			write_edit(context, edit);
	image_protect(context->image);
	changes_settle(context->changes);
}

/* A slot serves best, since it is never taken out again. The file may have been unloaded. */
void changes_settle(struct changes *changes)
{
	const struct ftr_journal *journal = &changes->journal;
	const uint32_t slots = ftr_count_slots(journal->edits, journal->count);

	if (!journal->count)
		return;
	changes->canary = journal->edits[slots ? slots - 1 : 0].address;
	if (session_is_pending)
		kernel_read(&changes->canary_value, changes->canary, sizeof(uint64_t));
	else
		bytes_copy(&changes->canary_value, (void *)changes->canary, sizeof(uint64_t));
	unhook_spare(changes->canary);
}

static enum ftr_plan_failure prepare_edits(struct apply_context *context)
{
	const struct ftr_plan *plan = context->plan;
	const struct ftr_import *imports = ftr_plan_imports(plan);

	if (plan->flags & FTR_PLAN_RUNS_UNANNOUNCED && !__libc_single_threaded &&
	    !session_is_pending)
		return FTR_FAILED_RUNNING;
	/* A moved call returns to an address that no call has pushed. */
	if (plan->unwind_table && arch_has_shadow_stack())
		return FTR_FAILED_SHADOW_STACK;
	if (!plan->trampoline_area_size)
		return 0;
	context->changes->area = trampoline_area_create(context->image, plan);
	if (!context->changes->area)
		return FTR_FAILED_NO_ROOM;
	context->changes->journal.trampoline_area =
		(struct ftr_span){ (uintptr_t)context->changes->area->start,
				   context->changes->area->size };
	for (const struct ftr_import *import = imports; import < imports + plan->imports; import++)
		if (!import->relocation)
			fill_cell(context, import);
	return trampoline_area_seal(context->changes->area) ? 0 : FTR_FAILED_PROTECTED;
}

void plan_apply(struct apply_context *context)
{
	const struct ftr_plan *plan = context->plan;
	const struct ftr_import *imports = ftr_plan_imports(plan);
	struct ftr_journal *journal = &context->changes->journal;

	context->interposed = journal->count;
	if (!journal_reserve(journal, plan->edits + 2 * plan->imports)) {
		context->failure = FTR_FAILED_NO_ROOM;
		return;
	}

	const enum ftr_plan_failure obstacle = plan->edits ? prepare_edits(context) : 0;

	for (const struct ftr_import *import = imports; import < imports + plan->imports; import++)
		if (import->relocation)
			replace_slot(context, import);
	for (uint32_t i = 0; i < plan->edits && !obstacle; i++)
		add_edit(context, ftr_plan_edits(plan)[i]);
	context->failure = obstacle ?: context->failure;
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
	return !changes->canary ||
	       read_word(image, changes->canary - image->bias) == changes->canary_value;
}

static void forget(struct changes *changes)
{
	trampoline_area_destroy(changes->area);
	journal_clear(&changes->journal);
	*changes = (struct changes){ changes->journal, .thunks = changes->thunks };
}

void changes_release(struct changes *changes)
{
	forget(changes);
	thunk_drop_all(&changes->thunks);
}

void changes_retire(struct changes *changes)
{
	forget(changes);
	thunk_retire_all(&changes->thunks);
}
