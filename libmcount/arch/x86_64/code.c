/* Reading the code around a hook, and writing return stubs and thunks. */
#include <ftr/protocol.h>
#include <ftr/x86_64_hook.h>

#include "arch.h"
#include "system/bytes.h"
#include "system/kernel.h"

#define MAX_PROLOGUE_LENGTH 256
#define MAX_CALL_LENGTH 7
#define MAX_ALIGNMENT (1 << 20)

#define CODE_IS(address, text) bytes_equal((const void *)(address), text, sizeof(text) - 1)

void return_hook(void) __attribute__((visibility("hidden")));

/* The address of the last "push %rbp; mov %rsp,%rbp" before the hook, or 0. */
static uintptr_t find_frame_setup(uintptr_t hook, uintptr_t code_start)
{
	for (uintptr_t at = hook - 4; at >= code_start + 4 && hook - at < MAX_PROLOGUE_LENGTH; at--)
		if (CODE_IS(at, "\x55\x48\x89\xe5"))
			return at;
	return 0;
}

uintptr_t *arch_find_return_slot(struct hook_registers *registers, bool at_entry,
				 uintptr_t code_start, uint32_t *frame)
{
	uintptr_t *usual = arch_usual_return_slot(registers, at_entry);

	/* A nested function saves its static chain: "push %r10; call __fentry__; pop %r10". */
	if (at_entry)
		return CODE_IS(registers->hook, "\x41\x5a") ? usual + 1 : usual;

	/* To realign, gcc keeps the old stack in a register and copies the return address. */
	uintptr_t setup = find_frame_setup(registers->hook, code_start);
	uintptr_t *real;

	if (setup && CODE_IS(setup - 4, "\x41\xff\x72\xf8")) /* push -8(%r10) */
		real = (uintptr_t *)registers->r10 - 1;
	else if (setup && CODE_IS(setup - 4, "\x41\xff\x75\xf8")) /* push -8(%r13) */
		real = (uintptr_t *)registers->r13 - 1;
	else
		return usual;
	if ((uintptr_t)real - (uintptr_t)usual > MAX_ALIGNMENT || *real != *usual)
		return NULL;
	return real;
}

/* The caller's next call overwrites the slot. It may lie on a fiber's stack that has been freed. */
bool arch_call_may_be_open(const uintptr_t *slot, uintptr_t address)
{
	const bool is_on_our_page = ((uintptr_t)slot ^ (uintptr_t)&slot) < FTR_PAGE;

	return (is_on_our_page || kernel_can_read(slot)) && *slot == address;
}

static bool follows_call(const uint8_t *code)
{
	if (code[-5] == 0xe8)
		return true;
	/* An indirect call is ff /2, with up to five more bytes of operand. */
	for (int length = 2; length <= MAX_CALL_LENGTH; length++)
		if (code[-length] == 0xff && (code[1 - length] & 0x38) == 0x10)
			return true;
	return false;
}

unsigned arch_classify_caller(uintptr_t caller, uintptr_t code_start)
{
	/* mov $SYS_rt_sigreturn, %rax or %eax; syscall */
	if (CODE_IS(caller, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
	    CODE_IS(caller, "\xb8\x0f\0\0\0\x0f\x05"))
		return FTR_SITE_SIGNAL;
	if (caller - code_start >= MAX_CALL_LENGTH && follows_call((const uint8_t *)caller))
		return 0;
	return FTR_SITE_UNCALLED;
}

/* [endbr64;] sub $8, %rsp; add $8, %rsp; ret */
uintptr_t arch_find_proxy_return(uintptr_t fini)
{
	fini += CODE_IS(fini, "\xf3\x0f\x1e\xfa") ? 4 : 0;
	return CODE_IS(fini, "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3") ? fini + 8 : 0;
}

bool arch_has_shadow_stack(void)
{
	uintptr_t pointer = 0;

	/* Without a shadow stack this is a no-op. */
	__asm__ volatile("rdsspq %0" : "+r"(pointer));
	return pointer != 0;
}

bool arch_allows_stubs(void)
{
	return !arch_has_shadow_stack();
}

/* Appends a 32-bit displacement from its own end, which is at address + end. */
static void put_displacement(uint8_t *code, uintptr_t address, size_t end, uintptr_t target)
{
	uint32_t displacement = (uint32_t)(target - (address + end));

	for (size_t at = end - sizeof(displacement); at < end; at++, displacement >>= 8)
		code[at] = (uint8_t)displacement;
}

void arch_write_stub(uint8_t *code, uintptr_t address)
{
	/* clang-format off */
	static const uint8_t stub[SITE_SIZE] = {
		0x90,                   /* nop */
		0xe8, 0, 0, 0, 0,       /* STUB_ENTRY: call return_hook */
		0xff, 0x25, 0, 0, 0, 0, /* jmp *caller(%rip) */
		0x48, 0x83, 0xc4, 8,    /* STUB_CALLER: add $8, %rsp, which clears the carry flag */
		0xff, 0x54, 0x24, 0xf0, /* call *-16(%rsp), to where the entry's hook returned */
		0xe8, 0, 0, 0, 0,       /* call return_hook */
		0xff, 0x35, 0, 0, 0, 0, /* push caller(%rip) */
		0xc3,                   /* ret */
	};
	/* clang-format on */

	bytes_copy(code, stub, sizeof(stub));
	put_displacement(code, address, 6, (uintptr_t)return_hook);
	put_displacement(code, address, 12, address + STUBS_SIZE + SITE_CALLER);
	put_displacement(code, address, 25, (uintptr_t)return_hook);
	put_displacement(code, address, 31, address + STUBS_SIZE + SITE_CALLER);
}

void arch_write_thunk(uint8_t *code, uintptr_t address)
{
	/* call planned_hook; ...; jmp *target(%rip); int3 */
	static const uint8_t thunk[] = { 0xe8, 0, 0, 0, 0,   FTR_AFTER_HOOK, 0xff, 0x25,
					 0,    0, 0, 0, 0xcc };

	bytes_copy(code, thunk, sizeof(thunk));
	put_displacement(code, address, 5, (uintptr_t)planned_hook);
	put_displacement(code, address, sizeof(thunk) - 1, address + THUNKS_SIZE);
}

/* A trampoline begins with a displacement to its function, and a six-byte call of the hook. */
uintptr_t arch_patched_function(uintptr_t hook)
{
	uintptr_t entry = hook - 6;
	int32_t displacement;

	bytes_copy(&displacement, (const int32_t *)entry - 1, sizeof(displacement));
	return entry + (uintptr_t)displacement;
}
