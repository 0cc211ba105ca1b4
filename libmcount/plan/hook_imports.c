#include "plan/hook_imports.h"

#include "arch.h"
#include "edits.h"
#include "system/bytes.h"

#pragma GCC visibility push(hidden)
extern char own_enter_hook[], own_exit_hook[], own_mcount[];
extern char own_fentry[] __attribute__((weak));
#pragma GCC visibility pop

/* The runtime's hook for an undefined symbol, or NULL. */
static void *hook_for(const struct symbol_table *table, size_t index)
{
	const ElfW(Sym) *symbol = &table->symbols[index];
	const char *name = table->strings + symbol->st_name;

	if (symbol->st_shndx != SHN_UNDEF)
		return NULL;
	if (text_equal(name, "mcount") || text_equal(name, "_mcount"))
		return own_mcount;
	if (text_equal(name, "__cyg_profile_func_enter"))
		return own_enter_hook;
	if (text_equal(name, "__cyg_profile_func_exit"))
		return own_exit_hook;
	return text_equal(name, "__fentry__") ? own_fentry : NULL;
}

/* A GNU hash table leaves the undefined symbols out, and they come first. */
bool image_imports_hooks(const struct image *image)
{
	const struct symbol_table *table = &image->symbols;
	const uint32_t *counts = table->hash ?: table->gnu_hash;

	for (size_t i = 1; table->symbols && table->strings && counts && i < counts[1]; i++)
		if (hook_for(table, i))
			return true;
	return false;
}

static void rebind(struct image *image, int64_t tag, int64_t size_tag)
{
	const struct symbol_table *table = &image->symbols;
	const ElfW(Rela) *relocations = (const ElfW(Rela) *)symbol_table_address(table, tag);
	const size_t count = symbol_table_number(table, size_tag) / sizeof(*relocations);

	for (size_t i = 0; relocations && i < count; i++) {
		void *hook = hook_for(table, ELF64_R_SYM(relocations[i].r_info));
		void **slot =
			hook ? image_bytes(image, relocations[i].r_offset, sizeof(hook)) : NULL;

		if (slot && arch_fills_slot(ELF64_R_TYPE(relocations[i].r_info)) &&
		    image_unprotect(image, slot))
			*slot = hook;
	}
}

void image_rebind_hooks(struct image *image)
{
	rebind(image, DT_RELA, DT_RELASZ);
	rebind(image, DT_JMPREL, DT_PLTRELSZ);
	image_protect(image);
}
