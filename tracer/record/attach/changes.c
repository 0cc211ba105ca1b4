#include "record/attach/changes.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "patch/patcher.h"

#define MAX_JOURNALS 8192
#define MAX_EDITS (1 << 24)
/* How much of a stack that cannot be walked is searched for the frames of signals. */
#define MAX_SEARCH (1 << 20)
#define USER_CODE_SEGMENT 0x33

static bool read_state(struct ftr_attachment *state, const struct target *target)
{
	const uint64_t address =
		target_export(target_file_as(target, FILE_RUNTIME), "ftr_attachment");

	return address && target_read(target, address, state, sizeof(*state));
}

bool session_facts_read(struct session_facts *facts, const struct target *target)
{
	AUTO_FREE struct ftr_shared *head =
		must(aligned_alloc(_Alignof(struct ftr_shared), sizeof(*head)));
	struct ftr_attachment state;

	if (!read_state(&state, target) || !target_read(target, (uintptr_t)state.segment, head,
							offsetof(struct ftr_shared, doorbell)))
		return false;
	*facts = (struct session_facts){ head->nonce,
					 ftr_session_is_over(head) ? 0 : head->recorder_pid };
	return true;
}

bool changes_read(struct changes *changes, const struct target *target)
{
	struct ftr_journal journal;

	changes_deinit(changes);
	if (!read_state(&changes->state, target))
		return false;
	for (struct ftr_journal *next = changes->state.journals;
	     next && !changes->state.is_updating; next = journal.next) {
		const size_t first = changes->edits.count;

		if (!target_read(target, (uintptr_t)next, &journal, sizeof(journal)) ||
		    changes->journals.count == MAX_JOURNALS || journal.count > MAX_EDITS - first)
			return false;
		vector_push(&changes->journals, journal);
		vector_grow(&changes->edits, first + journal.count);
		if (journal.count &&
		    !target_read(target, (uintptr_t)journal.edits, &changes->edits.items[first],
				 journal.count * sizeof(struct ftr_edit)))
			return false;
	}
	vector_each(edit, &changes->edits) {
		edit->size = MIN(edit->size, FTR_EDIT_SIZE);
		if (*edit->moved)
			map_put(&changes->patches, edit->address,
				(uint32_t)(edit - changes->edits.items) + 1);
	}
	return true;
}

void changes_deinit(struct changes *changes)
{
	vector_deinit(&changes->journals);
	vector_deinit(&changes->edits);
	map_deinit(&changes->patches);
}

const struct ftr_edit *changes_patch_at(const struct changes *changes, uint64_t address)
{
	const uint32_t number = map_get(&changes->patches, address);

	return number ? &changes->edits.items[number - 1] : NULL;
}

/* Where the instruction at the address lies once the patches are made. */
static uint64_t moved_address(const struct changes *changes, uint64_t address)
{
	for (size_t offset = 1; offset < MAX_PATCH_SIZE; offset++) {
		const struct ftr_edit *patch = changes_patch_at(changes, address - offset);
		int32_t displacement;

		if (!patch || !patch->moved[offset])
			continue;
		memcpy(&displacement, patch->after + 1, sizeof(displacement));
		return patch->address + patch->size + (uint64_t)displacement + patch->moved[offset];
	}
	return address;
}

static void move_saved_pc(const struct changes *changes, const struct target *target, uint64_t pc,
			  uint64_t saved_at)
{
	const uint64_t moved = moved_address(changes, pc);

	if (moved != pc)
		target_write(target, saved_at, &moved, sizeof(moved));
}

/* In a signal's frame, the flags and then the code segment follow the pc. */
static void search_for_signals(const struct changes *changes, const struct target *target,
			       uint64_t start)
{
	const struct mapped_code *stack = target_mapping_at(target, start);
	const size_t count = stack ? MIN(stack->end - start, MAX_SEARCH) / sizeof(uint64_t) : 0;
	AUTO_FREE uint64_t *words = NEW_ARRAY(uint64_t, count);

	target_read(target, start, words, count * sizeof(*words));
	for (size_t i = 2; i < count; i++)
		if ((uint16_t)words[i] == USER_CODE_SEGMENT)
			move_saved_pc(changes, target, words[i - 2],
				      start + (i - 2) * sizeof(*words));
}

void changes_move_thread(const struct changes *changes, struct target *target,
			 struct held_thread *thread, const struct thread_stack *stack)
{
	struct registers *registers = &thread->registers;
	/* The kernel steps back to the system call, unless a handler ends it. */
	const uint64_t back = registers_show_blocked(registers) ? SYSCALL_INSTRUCTION_SIZE : 0;
	const uint64_t moved = moved_address(changes, registers->rip - back) + back;

	if (moved != registers->rip) {
		registers->rip = moved;
		registers_set(thread->tid, registers);
	}
	vector_each(frame, &stack->frames) {
		const bool is_last_sure = frame == &vector_last(&stack->frames) ?
						  !stack->is_whole :
						  frame[1].is_guessed;

		if (!frame->is_caller && frame->saved_at)
			move_saved_pc(changes, target, frame->pc, frame->saved_at);
		if (is_last_sure) {
			search_for_signals(changes, target, frame->sp & -sizeof(uint64_t));
			break;
		}
	}
}

/* A copy of a page. The kernel writes a part of one page whole, even if the writer is killed. */
struct page {
	uint64_t address;
	uint8_t *bytes; /* NULL if it cannot be read */
	size_t first, end; /* of what has been changed */
};

struct writing {
	const struct target *target;
	struct borrowed *borrowed;
	KEYED_VECTOR(struct page) pages;
};

static struct page *page_at(struct writing *writing, uint64_t address)
{
	struct page *page = keyed_get(&writing->pages, address / FTR_PAGE);

	if (page->address)
		return page;
	*page = (struct page){ address & -FTR_PAGE, must(malloc(FTR_PAGE)), .first = FTR_PAGE };
	if (!target_read(writing->target, page->address, page->bytes, FTR_PAGE)) {
		free(page->bytes);
		page->bytes = NULL;
	}
	return page;
}

static bool holds(struct writing *writing, uint64_t address, const uint8_t *bytes, size_t size)
{
	const struct page *page = page_at(writing, address);
	const size_t offset = address % FTR_PAGE, part = MIN(size, FTR_PAGE - offset);

	if (!page->bytes || memcmp(page->bytes + offset, bytes, part) != 0)
		return false;
	page = part < size ? page_at(writing, address + part) : page;
	return page->bytes && !memcmp(page->bytes, bytes + part, size - part);
}

/* Between the two pages the recorder could be killed, and leave half an instruction. */
static void write_across_pages(struct borrowed *borrowed, uint64_t address, const uint8_t *bytes,
			       size_t size)
{
	const uint64_t start = address & -FTR_PAGE;
	uint64_t word;

	if (!target_read(borrowed->halt->target, address, &word, sizeof(word)) ||
	    BORROWED_SYSCALL(borrowed, SYS_mprotect, start, 2ULL * FTR_PAGE,
			     PROT_READ | PROT_WRITE | PROT_EXEC))
		return;
	memcpy(&word, bytes, size);
	borrowed_store(borrowed, address, word);
	BORROWED_SYSCALL(borrowed, SYS_mprotect, start, 2ULL * FTR_PAGE, PROT_READ | PROT_EXEC);
}

static void put(struct writing *writing, uint64_t address, const uint8_t *bytes, size_t size)
{
	if (address % FTR_PAGE + size > FTR_PAGE && writing->borrowed)
		write_across_pages(writing->borrowed, address, bytes, size);
	for (size_t i = 0; i < size; i++) {
		struct page *page = page_at(writing, address + i);
		const size_t offset = (address + i) % FTR_PAGE;

		if (!page->bytes)
			continue;
		page->bytes[offset] = bytes[i];
		page->first = MIN(page->first, offset);
		page->end = MAX(page->end, offset + 1);
	}
}

static void discard(struct writing *writing)
{
	vector_each(page, &writing->pages)
		page->end = 0;
}

static bool finish(struct writing *writing)
{
	bool is_written = true;

	vector_each(page, &writing->pages) {
		if (page->end)
			is_written &=
				target_write(writing->target, page->address + page->first,
					     page->bytes + page->first, page->end - page->first);
		free(page->bytes);
	}
	keyed_deinit(&writing->pages);
	return is_written;
}

/* A slot that led back into its own file may have been bound since the journal was made. */
static bool has_been_bound(const struct target *target, const struct target_file *file,
			   const struct ftr_edit *edit)
{
	uint64_t before, now;

	memcpy(&before, edit->before, sizeof(before));
	return edit->is_word && edit->address % sizeof(now) == 0 &&
	       target_file_at(target, before) == file &&
	       target_read(target, edit->address, &now, sizeof(now)) && target_file_at(target, now);
}

/*
 * A file's slots come first, and are changed all or not at all. It may have been loaded again, and
 * not yet relocated. The loader would then overwrite the slot by which the runtime knows that the
 * file's patches still need their trampolines.
 */
static bool make_edits(struct writing *writing, const struct target_file *file,
		       const struct ftr_edit *edit, size_t count)
{
	bool are_all_made = true;

	for (const struct ftr_edit *end = edit + count; edit < end; edit++) {
		if (holds(writing, edit->address, edit->before, edit->size) ||
		    has_been_bound(writing->target, file, edit)) {
			put(writing, edit->address, edit->after, edit->size);
		} else if (edit->is_word) {
			discard(writing);
			return false;
		} else {
			are_all_made = false;
		}
	}
	return are_all_made;
}

/* NULL if the file has been unloaded. */
static const struct target_file *file_of(const struct target *target,
					 const struct ftr_journal *journal)
{
	const struct target_file *file = target_file_at(target, journal->file_start);

	return file && file->start == journal->file_start ? file : NULL;
}

/* With no borrowed thread, edits reach only the copies of pages, which are then dropped. */
bool changes_fit_slots(const struct changes *changes, const struct target *target)
{
	const struct ftr_edit *edits = changes->edits.items;
	struct writing writing = { .target = target };
	bool fit = true;

	vector_each(journal, &changes->journals) {
		const struct target_file *file = file_of(target, journal);

		fit = fit && (!file || make_edits(&writing, file, edits,
						  ftr_count_slots(edits, journal->count)));
		edits += journal->count;
	}
	discard(&writing);
	finish(&writing);
	return fit;
}

void changes_make(const struct changes *changes, struct halt *halt, struct borrowed *borrowed)
{
	const struct ftr_edit *edits = changes->edits.items;

	vector_each(journal, &changes->journals) {
		const struct target_file *file = file_of(halt->target, journal);
		struct writing writing = { halt->target, .borrowed = borrowed };

		if (file && !make_edits(&writing, file, edits, journal->count))
			plans_note_failure(halt->plans, journal->module, FTR_FAILED_CHANGED);
		if (!finish(&writing))
			plans_note_failure(halt->plans, journal->module, FTR_FAILED_PROTECTED);
		edits += journal->count;
	}
}

bool changes_take_back(const struct changes *changes, struct halt *halt, struct borrowed *borrowed)
{
	struct writing writing = { halt->target, .borrowed = borrowed };

	for (size_t i = changes->edits.count; i--;) {
		const struct ftr_edit *edit = &changes->edits.items[i];

		if (holds(&writing, edit->address, edit->after, edit->size))
			put(&writing, edit->address, edit->before, edit->size);
	}
	return finish(&writing);
}

static bool is_tracers(const struct changes *changes, const struct target *target, uint64_t pc)
{
	const struct target_file *file = target_file_at(target, pc);

	vector_each(journal, &changes->journals)
		if (pc - journal->trampoline_area.start < journal->trampoline_area.size)
			return true;
	return file && (file->role == FILE_RUNTIME || file->role == FILE_PYTHON_RUNTIME) &&
	       pc - target_export(file, "ftr_finish_transfer") >= FTR_FINISH_TRANSFER_SIZE;
}

static bool is_system_code(const struct target_file *file)
{
	return file &&
	       (file->role == FILE_LIBC || file->role == FILE_LOADER || file->role == FILE_VDSO);
}

/*
 * The runtime may have called libc. If that has blocked, the caller is a wrapper, which asks afresh
 * whether there is a session. A return stub has not run yet.
 */
bool changes_are_in_use(const struct changes *changes, const struct target *target,
			const struct held_thread *thread, const struct thread_stack *stack)
{
	bool is_at_work = false;

	vector_each(frame, &stack->frames) {
		const bool is_blocked =
			frame == stack->frames.items && held_thread_was_blocked(thread);
		const struct mapped_code *code =
			frame->is_caller ? target_mapping_at(target, frame->pc) : NULL;

		if ((!frame->is_caller || (is_at_work && code && code->inode)) &&
		    is_tracers(changes, target, frame->pc))
			return true;
		is_at_work = (frame->is_caller ? is_at_work : !is_blocked) &&
			     is_system_code(frame_file(target, frame));
	}
	return false;
}
