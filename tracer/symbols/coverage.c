#include "symbols/coverage.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"
#include "symbols/imports.h"
#include "symbols/stubs.h"

/* A hook ends the prologue, which may call memcpy or a sanitizer first. */
#define MAX_PROLOGUE_LENGTH 1024
#define MAX_CALLS_IN_PROLOGUE 3

/* The finder's maps have this bit beside HOOKS_CYG for the exit hook. */
#define IS_EXIT (1U << HOOK_KINDS)

static const struct {
	const char *name;
	unsigned kind;
} hooks[] = {
	{ "__cyg_profile_func_enter", HOOKS_CYG },
	/* In a static libc the two hooks are one function, which may go by either name. */
	{ "__cyg_profile_func_exit", HOOKS_CYG | IS_EXIT },
	{ "mcount", HOOKS_MCOUNT },
	{ "_mcount", HOOKS_MCOUNT },
	{ "__fentry__", HOOKS_FENTRY },
};

const char *hook_flags(unsigned kinds)
{
	return kinds & HOOKS_CYG    ? "-finstrument-functions" :
	       kinds & HOOKS_MCOUNT ? "-pg" :
				      "-pg -mfentry";
}

static unsigned look_up(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		if (!strcmp(name, hooks[i].name))
			return hooks[i].kind;
	return 0;
}

unsigned hook_named(const char *name)
{
	return look_up(name) & ~IS_EXIT;
}

bool binary_imports_hooks(const struct binary *binary)
{
	AUTO_FREE import_list imports = imports_of(binary);

	vector_each(import, &imports)
		if (hook_named(import->name))
			return true;
	return false;
}

void hook_finder_init(struct hook_finder *finder, const struct binary *binary,
		      const struct symtab *symtab)
{
	AUTO_FREE import_list imports = imports_of(binary);

	*finder = (struct hook_finder){ .binary = binary,
					.got = binary_dynamic_value(binary, DT_PLTGOT) };
	vector_each(import, &imports) {
		unsigned kind = look_up(import->name);

		if (kind)
			map_put(&finder->slots, import->slot, kind);
		finder->kinds |= kind & ~IS_EXIT;
	}
	/* A static program has the hooks themselves. */
	vector_each(symbol, &symtab->symbols) {
		unsigned kind = look_up(symbol_name(symtab, symbol));

		if (kind)
			map_put(&finder->targets, symbol->address, kind);
		finder->kinds |= kind & ~IS_EXIT;
	}
}

void hook_finder_deinit(struct hook_finder *finder)
{
	decoder_deinit(&finder->decoder);
	map_deinit(&finder->slots);
	map_deinit(&finder->targets);
}

static unsigned hook_at(struct hook_finder *finder, uint64_t address)
{
	unsigned kind = map_get(&finder->targets, address);

	if (kind)
		return kind;

	struct destination destination = follow_stubs(&finder->decoder, finder->binary, address);

	return map_get(&finder->targets, destination.address) ?:
		       map_get(&finder->slots, destination.slot);
}

static unsigned find_called(struct hook_finder *finder, const struct instruction *instruction)
{
	uint64_t constant = instruction->constant;

	switch (instruction->kind) {
	case INSTRUCTION_CALL:
	case INSTRUCTION_LOAD:
		return instruction->target ? hook_at(finder, instruction->target) :
					     map_get(&finder->slots, instruction->memory);
	case INSTRUCTION_CONSTANT:
		/* The large code model uses addresses, and offsets from the GOT. */
		if (instruction->size < 2 + sizeof(constant))
			return map_get(&finder->targets, constant);
		return hook_at(finder, constant)			       ?:
			       map_get(&finder->slots, finder->got + constant) ?:
			       hook_at(finder, finder->got + constant);
	default:
		return 0;
	}
}

unsigned hook_finder_called(struct hook_finder *finder, const struct instruction *instruction)
{
	return find_called(finder, instruction) & ~IS_EXIT;
}

bool hook_finder_calls_exit(struct hook_finder *finder, const struct instruction *instruction)
{
	return find_called(finder, instruction) & IS_EXIT;
}

struct hook_use hook_finder_look(struct hook_finder *finder, const struct symbol *symbol)
{
	struct code code =
		code_at(finder->binary, symbol->address, MIN(symbol->size, MAX_PROLOGUE_LENGTH));
	struct hook_use use = { 0 };
	struct instruction instruction;
	unsigned other_calls = 0;

	/* If a function has two styles of hook, the __cyg hook comes second. */
	while (use.kinds != finder->kinds && !(use.kinds & HOOKS_CYG) &&
	       other_calls <= MAX_CALLS_IN_PROLOGUE &&
	       decode_next(&finder->decoder, &code, &instruction)) {
		bool is_call = instruction.kind == INSTRUCTION_CALL;
		unsigned kind = hook_finder_called(finder, &instruction);

		if (is_call && kind & (HOOKS_MCOUNT | HOOKS_FENTRY) && !use.call.size)
			use.call = instruction;
		use.kinds |= kind;
		other_calls += is_call && !kind;
	}
	return use;
}

/*
 * True for the entry point and the PLT, which a stripped file's unwind tables list like any
 * function.
 */
static bool is_from_linker(const struct binary *binary, uint64_t address)
{
	GElf_Ehdr file;

	for (struct section section = { 0 }; binary_next_section(binary, &section);)
		if (section.header.sh_addr == address && text_starts_with(section.name, ".plt"))
			return true;
	return gelf_getehdr(binary->elf, &file) && address == file.e_entry;
}

/* Whether the name is in namespace std, or in a reserved one such as __gnu_cxx or __sanitizer. */
static bool is_cxx_runtime(const char *name)
{
	if (!text_starts_with(name, "_Z"))
		return false;
	name += strspn(name, "_ZNKLGTt");
	return *name == 'S' || text_starts_with(name + strspn(name, "0123456789"), "__");
}

/* Whether the toolchain supplied the function, so that it would lack hooks whatever the flags. */
static bool is_from_toolchain(const struct binary *binary, const struct symtab *symtab,
			      const struct symbol *symbol)
{
	static const char *const names[] = { "_start",	       "_init",
					     "_fini",	       "_dl_relocate_static_pie",
					     "atexit",	       "at_quick_exit",
					     "pthread_atfork", "call_weak_fn" };
	/* Reserved names, like libgcc's; static initialisers; thunks; TLS wrappers. */
	static const char *const prefixes[] = { "__",	"_GLOBAL__", "_sub_I_", "_sub_D_", "asan.",
						"_ZTh", "_ZTv",	     "_ZTc",	"_ZTW",	   "_ZTH" };
	const char *name = symbol_name(symtab, symbol);
	const char *unit = symbol_unit(symtab, symbol);
	bool supplied =
		symbol->size <= 1 || is_cxx_runtime(name) || (*unit && !unit_is_source(unit));

	for (size_t i = 0; i < COUNT_OF(names); i++)
		supplied |= !strcmp(name, names[i]);
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		supplied |= text_starts_with(name, prefixes[i]);
	/* gcc splits a function after it has put the __cyg hooks in. */
	supplied |= strstr(name, ".part.") || is_stub_name(name);
	return supplied || (!*name && is_from_linker(binary, symbol->address));
}

void coverage_init(struct coverage *coverage, struct binary *binary, const struct symtab *symtab,
		   size_t limit)
{
	CLEANUP(hook_finder_deinit) struct hook_finder finder;
	size_t step = limit ? symtab->symbols.count / limit + 1 : 1;

	*coverage = (struct coverage){ 0 };
	hook_finder_init(&finder, binary, symtab);
	for (size_t i = 0; symtab->symbols.items && i < symtab->symbols.count; i += step) {
		struct covered_function function = { .symbol = &symtab->symbols.items[i] };

		/* A cold part may call the hook of a function that was inlined there. */
		if (strstr(symbol_name(symtab, function.symbol), ".cold"))
			continue;
		function.hooks = hook_finder_look(&finder, function.symbol).kinds;
		if (!function.hooks && is_from_toolchain(binary, symtab, function.symbol))
			continue;
		coverage->hooks |= function.hooks;
		coverage->instrumented += function.hooks != 0;
		vector_push(&coverage->functions, function);
	}
}

void coverage_deinit(struct coverage *coverage)
{
	vector_deinit(&coverage->functions);
}
