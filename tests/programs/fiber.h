/* Fibers, made with ucontext or with a switch in assembly. None of this has hooks. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../cases/case.h"

#define UNHOOKED __attribute__((no_instrument_function, always_inline)) static inline

#ifndef ASSEMBLY

struct fiber {
	ucontext_t context;
};

UNHOOKED void fiber_init(struct fiber *fiber, char *stack, size_t size, void (*body)(void))
{
	fiber->context.uc_stack.ss_sp = stack;
	fiber->context.uc_stack.ss_size = size;
	makecontext(&fiber->context, body, 0);
}

/* A macro, since a function that returns twice cannot be inlined. */
#define fiber_create(fiber, ...) (getcontext(&(fiber)->context), fiber_init(fiber, __VA_ARGS__))
#define fiber_switch(from, to) swapcontext(&(from)->context, &(to)->context)

#else

struct fiber {
	void *stack_pointer;
};

void fiber_switch(struct fiber *from, struct fiber *to);
void fiber_trampoline(void);

__asm__(".pushsection .text\n"
	".type fiber_switch, @function\n"
	"fiber_switch:\n"
	"push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
	"mov %rsp, (%rdi); mov (%rsi), %rsp\n"
	"pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
	"ret\n"
	".size fiber_switch, . - fiber_switch\n"
	".type fiber_trampoline, @function\n"
	"fiber_trampoline: call *%r15; ud2\n"
	".size fiber_trampoline, . - fiber_trampoline\n"
	".popsection");

/* With ASSEMBLY=1 a trampoline calls the body; with 2 the switch returns straight into it. */
UNHOOKED void fiber_create(struct fiber *fiber, char *stack, size_t size, void (*body)(void))
{
	uintptr_t *saved = (uintptr_t *)(stack + size) - (ASSEMBLY == 1 ? 7 : 8);

	saved[0] = (uintptr_t)body;
	saved[6] = (uintptr_t)(ASSEMBLY == 1 ? fiber_trampoline : body);
	fiber->stack_pointer = saved;
}

#endif
