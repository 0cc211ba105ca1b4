/*
 * How trampolines and thunks call the runtime's hook on x86-64.
 *
 * A CPU predicts a return by the call that it has seen, and so mispredicts every return to a
 * replaced address. So the hook may set the carry flag, and leave an address in the red zone to
 * jump to. That is the part of the site's stub which calls the code after the hook's call again,
 * now with the flag clear. The function's return to the stub, and the stub's own, are then
 * predicted.
 */
#pragma once

/* How far below the function's return slot the hook leaves that address. */
#define FTR_HOOK_JUMP_CELL 56

/* These bytes follow the call of the hook: jnc 1f; jmp *-FTR_HOOK_JUMP_CELL(%rsp); 1: */
#define FTR_AFTER_HOOK 0x73, 4, 0xff, 0x64, 0x24, 256 - FTR_HOOK_JUMP_CELL
#define FTR_AFTER_HOOK_SIZE 6
