/* Fibers, made with ucontext or with a switch in assembly. None of this has hooks. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../../cases/case.h"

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

#ifdef __aarch64__
__asm__(".pushsection .text\n"
	".globl fiber_switch, fiber_trampoline\n"
	".type fiber_switch, %function\n"
	"fiber_switch:\n"
	"stp x19, x20, [sp, #-96]!; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
	"stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
	"mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2\n"
	"ldp x29, x30, [sp, #80]; ldp x27, x28, [sp, #64]; ldp x25, x26, [sp, #48]\n"
	"ldp x23, x24, [sp, #32]; ldp x21, x22, [sp, #16]; ldp x19, x20, [sp], #96\n"
	"ret\n"
	".size fiber_switch, . - fiber_switch\n"
	".type fiber_trampoline, %function\n"
	"fiber_trampoline: blr x19; udf #0\n"
	".size fiber_trampoline, . - fiber_trampoline\n"
	".popsection");
#define SAVED_WORDS 12
#define SAVED_RETURN 11
#else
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
#define SAVED_WORDS (ASSEMBLY == 1 ? 7 : 8)
#define SAVED_RETURN 6
#endif

/* With ASSEMBLY=1 a trampoline calls the body; with 2 the switch returns straight into it. */
UNHOOKED void fiber_create(struct fiber *fiber, char *stack, size_t size, void (*body)(void))
{
	uintptr_t *saved = (uintptr_t *)(stack + size) - SAVED_WORDS;

	saved[0] = (uintptr_t)body;
	saved[SAVED_RETURN] = (uintptr_t)(ASSEMBLY == 1 ? fiber_trampoline : body);
	fiber->stack_pointer = saved;
}

#endif
