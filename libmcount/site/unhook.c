#include "site/unhook.h"

#include "arch.h"
#include "session/journal.h"
#include "session/process.h"
#include "system/kernel.h"
#include "system/table.h"

#define MAX_SPARED 256

static uintptr_t spared[MAX_SPARED];
static PER_SESSION uint32_t spared_count;
static struct ftr_journal journal;
/* A process's id, so that a forked child finds it free. */
static uint32_t owner;

static bool is_spared(const struct code_change *change)
{
	const uint32_t count = __atomic_load_n(&spared_count, __ATOMIC_ACQUIRE);

	for (uint32_t i = 0; i < count; i++)
		if (i == MAX_SPARED || (change->address < spared[i] + sizeof(uint64_t) &&
					spared[i] < change->address + change->size))
			return true;
	return false;
}

void unhook_spare(uintptr_t address)
{
	if (is_spared(&(struct code_change){ address, .size = 1 }))
		return;
	if (spared_count < MAX_SPARED)
		spared[spared_count] = address;
	__atomic_store_n(&spared_count, spared_count + 1, __ATOMIC_RELEASE);
}

void unhook_reset(void)
{
	journal_clear(&journal);
}

/* A whole word is noted, so that it is not mistaken for one of a file that is loaded there later.
 */
static bool note(const struct code_change *change)
{
	const uintptr_t address = change->address & -sizeof(uint64_t);
	const uint64_t before = *(const uint64_t *)address;
	uint64_t after = before;

	bytes_copy((char *)&after + (change->address - address), &change->bytes, change->size);
	return journal_add_word(&journal, address, before, after);
}

bool unhook(enum ftr_site_kind kind, uintptr_t hook)
{
	const struct code_change change = arch_change_to_unhook(kind == FTR_SITE_PATCH, hook);

	if (!change.size || is_spared(&change))
		return false;

	const uint64_t mask = kernel_block_signals();
	const bool is_ours =
		__atomic_exchange_n(&owner, process_id(), __ATOMIC_ACQUIRE) != process_id();
	/* Taking a patch out only restores the file's own bytes. */
	const bool is_done =
		is_ours && (kind == FTR_SITE_PATCH || note(&change)) && arch_change_code(&change);

	if (is_ours)
		__atomic_store_n(&owner, 0, __ATOMIC_RELEASE);
	kernel_restore_signals(mask);
	return is_done;
}
