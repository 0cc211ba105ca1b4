/* Takes a hook out of running code. */
#include <ftr/plan.h>
#include <ftr/x86_64_hook.h>

#include "arch.h"
#include "system/kernel.h"
#include "system/maps.h"

/* The CPU fetches this much aligned code at once. */
#define FETCH_SIZE 16

/* Only a counting trampoline has a short jump after its call of the hook. */
static const struct ftr_counting_head *head_of(uintptr_t hook)
{
	return ((const uint8_t *)hook)[FTR_AFTER_HOOK_SIZE] == 0xeb ?
		       (const struct ftr_counting_head *)(hook - 6) - 1 :
		       NULL;
}

uint64_t *arch_count_cell(uintptr_t hook)
{
	const struct ftr_counting_head *head = head_of(hook);

	return head ? (uint64_t *)((uintptr_t)(head + 1) + (uintptr_t)head->cell) : NULL;
}

static struct code_change change_to_unpatch(uintptr_t hook)
{
	const struct ftr_counting_head *head = head_of(hook);
	struct code_change change = { .address = arch_patched_function(hook) };

	if (!head || !head->may_be_restored ||
	    change.address % FETCH_SIZE + sizeof(head->original) > FETCH_SIZE)
		return change;
	change.size = sizeof(head->original);
	bytes_copy(&change.bytes, head->original, change.size);
	return change;
}

/* One byte turns a call into a test of the same length, and no flag is live across a call. */
struct code_change arch_change_to_unhook(bool is_patch, uintptr_t hook)
{
	const uint8_t *end = (const uint8_t *)hook;

	if (is_patch)
		return change_to_unpatch(hook);
	/*
	 * A call through a register is shorter, and the bytes before it could look like anything.
	 */
	for (int length = 2; length < 5; length++)
		if (end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10)
			return (struct code_change){ 0 };
	if (end[-5] == 0xe8)
		return (struct code_change){ hook - 5, 0xa9, 1 }; /* test $constant, %eax */
	if (end[-6] == 0xff && end[-5] == 0x15)
		return (struct code_change){ hook - 6, 0x85, 1 }; /* test %edx, slot(%rip) */
	return (struct code_change){ 0 };
}

static bool find_mapping(const struct maps_entry *entry, void *context)
{
	struct maps_entry *found = context;

	if (entry->end <= found->start)
		return true;
	*found = *entry;
	return false;
}

bool arch_change_code(const struct code_change *change)
{
	const uintptr_t page = change->address & -arch_page_size();
	const uintptr_t last_word = (change->address | (FETCH_SIZE - 1)) + 1 - sizeof(uint64_t);
	const uintptr_t at = change->address < last_word ? change->address : last_word;
	struct maps_entry mapping = { .start = page };
	uint64_t word;

	/* Code that the program has made writable must stay so. */
	if (!maps_each(find_mapping, &mapping) ||
	    (!mapping.is_writable &&
	     SYSCALL(SYS_mprotect, page, arch_page_size(), PROT_READ | PROT_WRITE | PROT_EXEC)))
		return false;
	bytes_copy(&word, (const void *)at, sizeof(word));
	bytes_copy((uint8_t *)&word + (change->address - at), &change->bytes, change->size);
	__asm__ volatile("xchg %0, (%1)" : "+r"(word) : "r"(at) : "memory");
	if (!mapping.is_writable)
		SYSCALL(SYS_mprotect, page, arch_page_size(), PROT_READ | PROT_EXEC);
	return true;
}
