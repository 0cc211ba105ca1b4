/* Reading the code around a return address, and writing return stubs and thunks. */
#include <ftr/protocol.h>

#include "arch.h"

#define MOV_X8_SIGRETURN (0xd2800008 | SYS_rt_sigreturn << 5)
#define SVC 0xd4000001
#define MOV_X17_X30 0xaa1e03f1
#define BL 0x94000000
#define BLR_X17 0xd63f0220
#define BR_X17 0xd61f0220
#define ADRP_X17 0x90000011
#define ADD_X17_X17 0x91000231
#define LDR_X17_X17 0xf9400231
#define BRANCH_OFFSET 0x03ffffff

typedef uint32_t __attribute__((may_alias)) instruction;

void return_hook(void) __attribute__((visibility("hidden")));

/* bl, or blr with or without authentication. */
static bool is_call(uint32_t word)
{
	return (word & ~BRANCH_OFFSET) == BL || (word & 0xfefff000) == 0xd63f0000;
}

unsigned arch_classify_caller(uintptr_t caller, uintptr_t code_start)
{
	const instruction *code = (const instruction *)caller;

	if (code[0] == MOV_X8_SIGRETURN && code[1] == SVC)
		return FTR_SITE_SIGNAL;
	return caller > code_start && is_call(code[-1]) ? 0 : FTR_SITE_UNCALLED;
}

/*
 * The callee saves its return address where it likes, and may sign it, so a proxy could not be
 * removed again.
 */
uintptr_t arch_find_proxy_return(uintptr_t fini)
{
	return 0;
}

static uint32_t page_into_x17(uintptr_t address, uintptr_t target)
{
	uint32_t pages = (uint32_t)((target >> 12) - (address >> 12));

	return ADRP_X17 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
}

/* In a static program, the program's own data may put the hook beyond the reach of a bl. */
void arch_write_stub(uint8_t *code, uintptr_t address)
{
	instruction *words = (instruction *)code;

	words[0] = STUB_MARK;
	words[1] = page_into_x17(address, (uintptr_t)return_hook);
	words[2] = ADD_X17_X17 | ((uintptr_t)return_hook & 0xfff) << 10;
	words[3] = BLR_X17;
}

/* x16 still names the GOT slot, which the loader needs to bind lazily. */
void arch_write_thunk(uint8_t *code, uintptr_t address)
{
	instruction *words = (instruction *)code;
	uintptr_t target = address + THUNKS_SIZE;

	words[0] = MOV_X17_X30;
	words[1] = BL | (((uintptr_t)planned_hook - (address + 4)) >> 2 & BRANCH_OFFSET);
	words[2] = page_into_x17(address, target);
	words[3] = LDR_X17_X17 | (target & 0xfff) >> 3 << 10;
	words[4] = BR_X17;
}

/* Five instructions before its call of the hook, a trampoline has a branch to its function. */
uintptr_t arch_patched_function(uintptr_t hook)
{
	const instruction *branch = (const instruction *)hook - 6;

	return (uintptr_t)branch + (uintptr_t)((int32_t)(*branch << 6) >> 4);
}
