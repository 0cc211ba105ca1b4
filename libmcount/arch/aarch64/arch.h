/* The inline functions that the runtime needs on Arm64. system/cpu.h declares the others. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "system/cpu.h"
#include "system/layout.h"

#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_AUDIT AUDIT_ARCH_AARCH64
#define ARCH_LOADER_NAME "ld-linux-aarch64.so.1"
#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"
#define ARCH_SPAWN_VERSION "GLIBC_2.17"
#define ARCH_LIBUNWIND_STEP _ULaarch64_step
#define ARCH_HAS_FENTRY 0

/* How far apart a file and its trampoline area may lie, end to end. */
#define ARCH_REACH 0x7ff0000

#define ARCH_VECTOR_SCRATCH 512

/* Returns a negative error number on failure, and leaves errno alone. */
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/*
 * Call this once, before any other function of this folder but arch_syscall and
 * arch_has_thread_pointer.
 */
void arch_init(void);
size_t arch_page_size(void);

static inline bool arch_has_thread_pointer(void)
{
	uintptr_t base;

	__asm__ volatile("mrs %0, tpidr_el0" : "=r"(base));
	return base != 0;
}

/* Atomic against this thread's signal handlers, though it orders nothing for other threads. */
static inline uint64_t arch_local_fetch_add(uint64_t *word, uint64_t step)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	step = __atomic_fetch_add(word, step, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return step;
}

/* The registers of a hooked function, as the slow path in hooks.S saved them. */
struct hook_registers {
	uintptr_t x[29];
	uintptr_t hook; /* the hook's return address */
	uintptr_t fp;
	/*
	 * This word lies just below the stack pointer. For planned_hook it holds the function's
	 * return address.
	 */
	uintptr_t link;
};

_Static_assert(offsetof(struct hook_registers, hook) == SAVED_HOOK, "arch_layout.h");
_Static_assert(offsetof(struct hook_registers, fp) == SAVED_FP, "arch_layout.h");
_Static_assert(offsetof(struct hook_registers, link) == SAVED_LINK, "arch_layout.h");
_Static_assert(sizeof(struct hook_registers) == SAVED_SIZE, "arch_layout.h");

static inline uintptr_t arch_first_argument(const struct hook_registers *registers)
{
	return registers->x[0];
}

static inline uintptr_t arch_second_argument(const struct hook_registers *registers)
{
	return registers->x[1];
}

/* Where an enum ftr_source is saved, if it is a general register that the hooks save; else NULL. */
static inline const uintptr_t *arch_saved_register(const struct hook_registers *registers,
						   unsigned source)
{
	return source < 29 ? &registers->x[source] : NULL;
}

/* Where the hooks' fast path takes the function's return address to be. */
static inline uintptr_t *arch_usual_return_slot(struct hook_registers *registers, bool at_entry)
{
	return at_entry ? &registers->link : (uintptr_t *)registers->fp + 1;
}

/* In return_hook, the stack position of the call that has returned. */
static inline uintptr_t arch_returned_position(const struct hook_registers *registers)
{
	return (uintptr_t)&registers->link;
}

/* The word below the stack pointer at entry, wherever the return address is kept. */
static inline uintptr_t arch_call_position(const uintptr_t *slot, uint32_t frame)
{
	return (uintptr_t)slot + (frame & FRAME_SIZE_MASK);
}

/* Reads a return address, without its signature. */
static inline uintptr_t arch_read_return(const uintptr_t *slot)
{
	register uintptr_t x30 __asm__("x30") = *slot;

	__asm__("hint #7 /* xpaclri */" : "+r"(x30));
	return x30;
}

void arch_write_return(uintptr_t *slot, uint32_t frame, uintptr_t address);

extern uint32_t site_frames[] __attribute__((visibility("hidden")));

static inline uint32_t arch_site_frame(size_t index)
{
	return site_frames[index];
}

static inline void arch_set_site_frame(size_t index, uint32_t frame)
{
	if (frame)
		site_frames[index] = frame;
}
