/* Keeps the journals of <ftr/attach.h>. Only one thread at a time may change any one journal. */
#pragma once

#include <stdbool.h>

#include <ftr/attach.h>

/* Makes room for so many more edits. From then on the journal must not move. */
bool journal_reserve(struct ftr_journal *journal, uint32_t more);

/* Adds the change of one aligned word. */
bool journal_add_word(struct ftr_journal *journal, uintptr_t address, uint64_t before,
		      uint64_t after);

/* Leaves the journal empty. */
void journal_clear(struct ftr_journal *journal);
