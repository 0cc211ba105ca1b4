#include "patch/late_hooks.h"

#include <xxhash.h>

#include "base/text.h"
#include "patch/flow.h"
#include "symbols/imports.h"
#include "symbols/x86_64.h"

#define FIRST_GCC_WITH_LATE_HOOKS 16

enum hook_position {
	HOOK_ABSENT,
	HOOK_AT_ENTRY,
	HOOK_LATE,
};

/* Each compiler leaves a string such as "GCC: (Debian 16.1.0-1) 16.1.0". */
static bool names_late_gcc(const Elf_Data *comments)
{
	struct cursor rest = cursor_over(comments->d_buf, comments->d_buf ? comments->d_size : 0);

	while (cursor_left(&rest) && !rest.overrun) {
		const char *comment = take_string(&rest), *version = strrchr(comment, ')');

		if (text_starts_with(comment, "GCC: ") && version &&
		    strtol(version + 1, NULL, 10) >= FIRST_GCC_WITH_LATE_HOOKS)
			return true;
	}
	return false;
}

static bool may_be_from_late_gcc(const struct binary *binary)
{
	const Elf_Data *comments =
		elf_getdata(binary_find_section(binary, ".comment").handle, NULL);

	return !comments || names_late_gcc(comments);
}

bool may_have_late_hooks(const struct binary *binary)
{
	if (binary->machine != &x86_64_machine || !may_be_from_late_gcc(binary))
		return false;

	AUTO_FREE import_list imports = imports_of(binary);

	vector_each(import, &imports)
		if (hook_named(import->name) == HOOKS_MCOUNT)
			return true;
	/* A static program has the hook itself. */
	return !imports.count;
}

bool program_may_have_late_hooks(const char *path)
{
	AUTO_BINARY *binary = binary_open(path);

	return binary && may_have_late_hooks(binary);
}

/* A prologue may loop, to probe a large frame. */
static bool may_be_in_prologue(const struct instruction *instruction)
{
	return instruction_falls_through(instruction) && instruction->kind != INSTRUCTION_CALL &&
	       instruction->target <= instruction->address;
}

static enum hook_position find_hook(struct hook_finder *finder, const struct symbol *symbol)
{
	struct code code = code_at(finder->binary, symbol->address, symbol->size);
	struct instruction instruction;
	bool in_prologue = true, has_frame = false;

	while (cursor_left(&code.bytes)) {
		/*
		 * After an unknown instruction, decoding byte by byte soon falls into step again.
		 */
		if (!decode_next(&finder->decoder, &code, &instruction)) {
			code_skip(&code, 1);
			continue;
		}
		if (hook_finder_called(finder, &instruction) == HOOKS_MCOUNT)
			return in_prologue && has_frame ? HOOK_AT_ENTRY : HOOK_LATE;
		in_prologue &= may_be_in_prologue(&instruction);
		has_frame |=
			instruction.kind == INSTRUCTION_PUSH && instruction.operand == REGISTER_RBP;
	}
	return HOOK_ABSENT;
}

static uint64_t hash_stem(const char *name)
{
	return XXH3_64bits(name, split_part_stem(name) ?: strlen(name));
}

bool *find_late_hooks(struct hook_finder *finder, const struct symtab *symtab)
{
	const size_t count = symtab->symbols.count;
	AUTO_FREE uint8_t *positions = NEW_ARRAY(uint8_t, count);
	CLEANUP(map_deinit) struct map late_stems = { 0 };
	bool *late = NEW_ARRAY(bool, count);

	for (size_t i = 0; i < count && finder->kinds & HOOKS_MCOUNT; i++) {
		const char *name = symbol_name(symtab, &symtab->symbols.items[i]);

		positions[i] = find_hook(finder, &symtab->symbols.items[i]);
		if (positions[i] == HOOK_LATE && split_part_stem(name))
			map_put(&late_stems, hash_stem(name), 1);
	}
	for (size_t i = 0; i < count; i++)
		late[i] = positions[i] == HOOK_LATE ||
			  (positions[i] == HOOK_ABSENT && late_stems.count &&
			   map_get(&late_stems,
				   hash_stem(symbol_name(symtab, &symtab->symbols.items[i]))));
	return late;
}
