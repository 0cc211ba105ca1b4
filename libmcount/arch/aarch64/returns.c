/* Finding and replacing the return addresses in frame records, which may be signed. */
#include "arch.h"
#include "prologue.h"
#include "system/kernel.h"

static uintptr_t signed_for(const uintptr_t *slot, uint32_t frame, uintptr_t address)
{
	uintptr_t stack = arch_call_position(slot, frame) + sizeof(uintptr_t);
	register uintptr_t x16 __asm__("x16") = stack;
	register uintptr_t x17 __asm__("x17") = address;

	if (frame >> FRAME_KEY_A_BIT & 1)
		__asm__ volatile("hint #8 /* pacia1716 */" : "+r"(x17) : "r"(x16));
	if (frame >> FRAME_KEY_B_BIT & 1)
		__asm__ volatile("hint #10 /* pacib1716 */" : "+r"(x17) : "r"(x16));
	return x17;
}

uintptr_t *arch_find_return_slot(struct hook_registers *registers, bool at_entry,
				 uintptr_t code_start, uint32_t *frame)
{
	uintptr_t *slot = arch_usual_return_slot(registers, at_entry);
	uint32_t found;

	/* Signing the address again tests what the prologue seemed to say. */
	if (!prologue_read(registers->hook, code_start, &found) ||
	    signed_for(slot, found, arch_read_return(slot)) != *slot)
		return NULL;
	*frame = found;
	return slot;
}

void arch_write_return(uintptr_t *slot, uint32_t frame, uintptr_t address)
{
	if (address != arch_read_return(slot))
		*slot = signed_for(slot, frame, address);
}

/*
 * The callee saves its return address where it likes, so follow the frame records up to the slot.
 * Code without frame records breaks the chain, and the call must then be taken to be open.
 */
bool arch_call_may_be_open(const uintptr_t *slot, uintptr_t address)
{
	const uintptr_t *record = __builtin_frame_address(0);

	while (record < slot) {
		const uintptr_t *next = (const uintptr_t *)record[0];

		if (arch_read_return(record + 1) == address || next <= record ||
		    (uintptr_t)next % sizeof(*next))
			return true;
		if ((uintptr_t)(next + 1) / FTR_PAGE != (uintptr_t)record / FTR_PAGE &&
		    !(kernel_can_read(next) && kernel_can_read(next + 1)))
			return true;
		record = next;
	}
	return false;
}
