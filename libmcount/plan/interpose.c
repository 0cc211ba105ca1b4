#include "plan/interpose.h"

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

/* A program that runs gprof's timer keeps it, and __gmon_start__ has been called already. */
static bool is_for_gprof(const char *name)
{
	return text_after(name, "mon") || text_after(name, "__mon") ||
	       text_after(name, "_mcleanup") || text_after(name, "__gmon");
}

static uintptr_t replacement_for(const struct symbol_table *table, size_t index,
				 struct interposition which)
{
	const char *name = table->strings + table->symbols[index].st_name;
	const uintptr_t hook = (uintptr_t)hook_for(table, index);

	if (!which.runtime || table->symbols[index].st_shndx != SHN_UNDEF)
		return hook;

	const uint32_t hash = symbol_table_hash(name);
	const uint64_t own = symbol_table_find(&which.runtime->symbols, name, hash);

	if (!own || is_for_gprof(name) || (hook && !which.hooks) ||
	    symbol_table_find(&which.executable->symbols, name, hash))
		return 0;
	return which.runtime->bias + own;
}

static bool rebind(const struct image *image, int64_t tag, int64_t size_tag,
		   struct interposition which, struct ftr_journal *journal)
{
	const struct symbol_table *table = &image->symbols;
	const ElfW(Rela) *relocations = (const ElfW(Rela) *)symbol_table_address(table, tag);
	const size_t count = symbol_table_number(table, size_tag) / sizeof(*relocations);

	for (size_t i = 0; relocations && i < count; i++) {
		const uintptr_t ours =
			arch_fills_slot(ELF64_R_TYPE(relocations[i].r_info)) ?
				replacement_for(table, ELF64_R_SYM(relocations[i].r_info), which) :
				0;
		const uintptr_t *slot =
			ours ? image_bytes(image, relocations[i].r_offset, sizeof(ours)) : NULL;

		/* A weak reference that nothing has satisfied stays so. */
		if (slot && *slot && *slot != ours &&
		    !journal_add_word(journal, (uintptr_t)slot, *slot, ours))
			return false;
	}
	return true;
}

bool image_interpose(const struct image *image, struct interposition which,
		     struct ftr_journal *journal)
{
	return (!which.hooks && !which.runtime) ||
	       (rebind(image, DT_RELA, DT_RELASZ, which, journal) &&
		rebind(image, DT_JMPREL, DT_PLTRELSZ, which, journal));
}
