/*
 * Preloaded beside the runtime, counts the executable's hook calls on their way to it, and writes
 * "ADDRESS COUNT" lines to counts.txt. It shares no code with ftr. For one thread and one process.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LARGEST_PROGRAM (64 << 20)
#define PAGE 4096

#pragma GCC visibility push(hidden)
void *real_enter, *real_mcount;
void count_enter(void);
void count_mcount(void);
void count(uintptr_t address)
	__attribute__((no_caller_saved_registers, target("general-regs-only")));
#pragma GCC visibility pop

__asm__(".text\n"
	"count_enter:\n"
	"	call count\n"
	"	jmp *real_enter(%rip)\n"
	"count_mcount:\n"
	"	push %rdi\n"
	"	mov 8(%rsp), %rdi\n"
	"	call count\n"
	"	pop %rdi\n"
	"	jmp *real_mcount(%rip)\n");

static uint32_t counts[LARGEST_PROGRAM];
static uintptr_t base;
static int redirected;

/* An inline function that a library owns has an address outside the program, and counts at 0. */
void count(uintptr_t address)
{
	counts[address - base < LARGEST_PROGRAM ? address - base : 0]++;
}

static uintptr_t dynamic_value(const struct link_map *program, int tag)
{
	for (const ElfW(Dyn) *entry = program->l_ld; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

static void redirect(const struct link_map *program, int table_tag, int size_tag)
{
	const ElfW(Rela) *table = (const ElfW(Rela) *)dynamic_value(program, table_tag);
	const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_value(program, DT_SYMTAB);
	const char *names = (const char *)dynamic_value(program, DT_STRTAB);
	size_t entries = dynamic_value(program, size_tag) / sizeof(*table);

	for (size_t i = 0; table && symbols && names && i < entries; i++) {
		const char *name = names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
		uintptr_t slot = program->l_addr + table[i].r_offset;

		if (strcmp(name, "mcount") != 0 && strcmp(name, "__cyg_profile_func_enter") != 0)
			continue;
		if (mprotect((void *)(slot & -(uintptr_t)PAGE), PAGE, PROT_READ | PROT_WRITE))
			abort();
		*(void **)slot = *name == 'm' ? count_mcount : count_enter;
		redirected = 1;
	}
}

__attribute__((constructor)) static void start(void)
{
	const struct link_map *program = _r_debug.r_map;

	base = program->l_addr;
	real_enter = dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter");
	real_mcount = dlsym(RTLD_DEFAULT, "mcount");
	redirect(program, DT_RELA, DT_RELASZ);
	redirect(program, DT_JMPREL, DT_PLTRELSZ);
}

__attribute__((destructor)) static void finish(void)
{
	/* ftr itself is started with this library too. */
	if (!redirected)
		return;

	FILE *file = fopen("counts.txt", "w");

	if (!file)
		abort();
	for (size_t address = 0; address < LARGEST_PROGRAM; address++)
		if (counts[address])
			fprintf(file, "%zu %u\n", address, counts[address]);
	fclose(file);
}
