#include "session/journal.h"

#include "system/kernel.h"

struct ftr_attachment ftr_attachment;

static void link_once(struct ftr_journal *journal)
{
	struct ftr_journal *first = __atomic_load_n(&ftr_attachment.journals, __ATOMIC_ACQUIRE);

	for (const struct ftr_journal *linked = first; linked; linked = linked->next)
		if (linked == journal)
			return;
	do
		journal->next = first;
	while (!__atomic_compare_exchange_n(&ftr_attachment.journals, &first, journal, false,
					    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
}

bool journal_reserve(struct ftr_journal *journal, uint32_t more)
{
	if (journal->capacity - journal->count >= more)
		return true;

	struct ftr_edit *old = journal->edits;
	const size_t old_size = journal->capacity * sizeof(*old);
	const size_t size = align_up(old_size + more * sizeof(*old), arch_page_size());
	struct ftr_edit *edits = kernel_allocate(size);

	if (!edits)
		return false;
	bytes_copy(edits, old, journal->count * sizeof(*old));
	__atomic_store_n(&journal->edits, edits, __ATOMIC_RELEASE);
	journal->capacity = (uint32_t)(size / sizeof(*old));
	if (old)
		kernel_free(old, old_size);
	link_once(journal);
	return true;
}

bool journal_add_word(struct ftr_journal *journal, uintptr_t address, uint64_t before,
		      uint64_t after)
{
	if (!journal_reserve(journal, 1))
		return false;

	struct ftr_edit *edit = &journal->edits[journal->count];

	*edit = (struct ftr_edit){ address, .size = sizeof(before), .is_word = true };
	bytes_copy(edit->before, &before, sizeof(before));
	bytes_copy(edit->after, &after, sizeof(after));
	__atomic_store_n(&journal->count, journal->count + 1, __ATOMIC_RELEASE);
	return true;
}

void journal_clear(struct ftr_journal *journal)
{
	if (journal->edits)
		kernel_free(journal->edits, journal->capacity * sizeof(*journal->edits));
	*journal = (struct ftr_journal){ .next = journal->next };
}
