/* The inline functions that the runtime needs on x86-64. system/cpu.h declares the others. */
#pragma once

#include <asm/prctl.h>
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "system/cpu.h"
#include "system/layout.h"

#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_LOADER_NAME "ld-linux-x86-64.so.2"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
#define ARCH_SPAWN_VERSION "GLIBC_2.15"
#define ARCH_LIBUNWIND_STEP _ULx86_64_step
#define ARCH_HAS_FENTRY 1

/* How far apart a file and its trampoline area may lie, end to end. */
#define ARCH_REACH 0x7fff0000

#define ARCH_VECTOR_SCRATCH 4096

/* Returns a negative error number on failure, and leaves errno alone. */
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline void arch_init(void)
{
}

static inline size_t arch_page_size(void)
{
	return 4096;
}

static inline bool arch_has_thread_pointer(void)
{
	uintptr_t base = 1;

	arch_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&base, 0, 0, 0, 0);
	return base != 0;
}

/* Atomic against this thread's signal handlers, though not against other threads. */
static inline uint64_t arch_local_fetch_add(uint64_t *word, uint64_t step)
{
	__asm__ volatile("xadd %0, %1" : "+r"(step), "+m"(*word) : : "memory");
	return step;
}

/* The registers of a hooked function, as the slow path in hooks.S saved them. */
struct hook_registers {
	uintptr_t r13, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp;
	uintptr_t hook; /* the hook's return address */
	uintptr_t stack[];
};

static inline uintptr_t arch_first_argument(const struct hook_registers *registers)
{
	return registers->rdi;
}

static inline uintptr_t arch_second_argument(const struct hook_registers *registers)
{
	return registers->rsi;
}

/* Where an enum ftr_source is saved, if it is a general register that the hooks save; else NULL. */
static inline const uintptr_t *arch_saved_register(const struct hook_registers *registers,
						   unsigned source)
{
	/* The constant has four bits for each register, which give its place in the structure. */
	unsigned place = source < 16 ? 0x123456000789ULL >> 4 * source & 15 : 0;

	return place ? &registers->r13 + place : NULL;
}

/* Where the hooks' fast path takes the function's return address to be. */
static inline uintptr_t *arch_usual_return_slot(struct hook_registers *registers, bool at_entry)
{
	return at_entry ? registers->stack : (uintptr_t *)registers->rbp + 1;
}

/* In return_hook, the stack position of the call that has returned. */
static inline uintptr_t arch_returned_position(const struct hook_registers *registers)
{
	return (uintptr_t)&registers->hook;
}

/*
 * On x86-64 a return address stays where the call put it, and has no signature, so every frame is
 * 0.
 */
static inline uintptr_t arch_call_position(const uintptr_t *slot, uint32_t frame)
{
	return (uintptr_t)slot;
}

static inline uintptr_t arch_read_return(const uintptr_t *slot)
{
	return *slot;
}

static inline void arch_write_return(uintptr_t *slot, uint32_t frame, uintptr_t address)
{
	*slot = address;
}

static inline uint32_t arch_site_frame(size_t index)
{
	return 0;
}

static inline void arch_set_site_frame(size_t index, uint32_t frame)
{
}
