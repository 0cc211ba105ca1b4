/* What the rest of the runtime needs of x86-64. */
#pragma once

#include <asm/prctl.h>
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "layout.h"

#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_LOADER_NAME "ld-linux-x86-64.so.2"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
#define ARCH_DLSYM_VERSION "GLIBC_2.34"
#define ARCH_SPAWN_VERSION "GLIBC_2.15"
#define ARCH_LIBUNWIND_STEP _ULx86_64_step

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

/* For an enum ftr_source that is a general register which the hooks keep; else NULL. */
static inline const uintptr_t *arch_saved_register(const struct hook_registers *registers,
						   unsigned source)
{
	/* Four bits for each: its place in the structure. */
	unsigned place = source < 16 ? 0x123456000789ULL >> 4 * source & 15 : 0;

	return place ? &registers->r13 + place : NULL;
}

/* By an enum ftr_source; 0 if the hooks do not keep it. */
uint64_t arch_read_register(const struct hook_registers *registers, unsigned source);
/* Leaves the words alone if no value is there. */
void arch_read_x87(uint64_t words[2]);

/* Where the hooks' fast path takes the function's return address to be. */
static inline uintptr_t *arch_usual_return_slot(struct hook_registers *registers, bool fentry)
{
	return fentry ? registers->stack : (uintptr_t *)registers->rbp + 1;
}

/* Where it really is, or NULL if that is unsure. Code is readable from code_start to the hook. */
uintptr_t *arch_find_return_slot(struct hook_registers *registers, bool fentry,
				 uintptr_t code_start);

/* FTR_SITE_SIGNAL, FTR_SITE_UNCALLED or 0, for a return address inside a module. */
unsigned arch_classify_caller(uintptr_t caller, uintptr_t code_start);

bool arch_has_shadow_stack(void);

/* Write the code for the stub, or the thunk, that will live at address. */
void arch_write_stub(uint8_t *code, uintptr_t address);
void arch_write_thunk(uint8_t *code, uintptr_t address);

void planned_hook(void) __attribute__((visibility("hidden")));

/* The patched function that a trampoline's hook belongs to. */
uintptr_t arch_patched_function(uintptr_t hook);

/* An empty function with a hook, and the return addresses that its sites have. */
struct arch_probe {
	void (*function)(void);
	uintptr_t hook, exit_hook, caller;
};

/* For an enum ftr_site_kind. */
struct arch_probe arch_probe(unsigned kind);
void arch_run_probe(void (*function)(void), unsigned calls, void *stack_end)
	__attribute__((visibility("hidden")));

/* How far apart a file and its annex may lie, end to end. */
#define ARCH_REACH 0x7fff0000

/* Calls code that may use vector registers. The scratch space is zeroed and page-aligned. */
#define ARCH_VECTOR_SCRATCH 4096
void arch_call_saving_vectors(void (*function)(void *), void *argument, void *scratch);
