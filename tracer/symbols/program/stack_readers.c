#include "symbols/program/stack_readers.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/unwind.h"

/* V8's built-in functions take more than a megabyte. */
#define MIN_BUILTINS_SIZE (256 << 10)
#define STRIDE 8
#define GRAM_BITS 13

enum reader {
	READER_LANGUAGE = 1 << 0, /* all of the file's code is managed */
	READER_V8 = 1 << 1, /* its managed code lies among C++, and has no unwind rules */
	READER_SANITIZER = 1 << 2,
	READER_LUAJIT = 1 << 3, /* its errors find the interpreter's frame from its callee's */
	READER_XRAY =
		1 << 4, /* it is none, but has the sanitizers' common code and excludes them */
};

struct evidence {
	const char *text;
	enum reader reader;
};

static const struct evidence section_names[] = {
	{ ".go.buildinfo", READER_LANGUAGE }, { ".gopclntab", READER_LANGUAGE },
	{ ".svm_heap", READER_LANGUAGE }, /* GraalVM's native images */
	{ "__managedcode", READER_LANGUAGE }, /* .NET's */
	{ "xray_instr_map", READER_XRAY },
};

static const struct evidence symbol_names[] = {
	{ "caml_start_program", READER_LANGUAGE },
	{ "stg_returnToStackTop", READER_LANGUAGE }, /* GHC */
	{ "_kDartIsolateSnapshotInstructions", READER_LANGUAGE },
	{ "mono_aot_file_info", READER_LANGUAGE },
	{ "v8_Default_embedded_blob_code_", READER_V8 },
	{ "_ZN2v87Isolate10GetCurrentEv", READER_V8 },
	{ "luaJIT_setmode", READER_LUAJIT },
	{ "__sanitizer_set_report_path", READER_SANITIZER },
	{ "__asan_init", READER_SANITIZER },
	{ "__tsan_init", READER_SANITIZER },
};

/* For a file that has lost its symbols: messages and names that the runtime cannot do without. */
static const struct evidence constants[] = {
	{ "CAMLRUNPARAM", READER_LANGUAGE },
	{ "InterpreterEntryTrampoline", READER_V8 },
	{ "luaJIT_BC_%s", READER_LUAJIT },
	{ "SanitizerTool", READER_SANITIZER },
};

static size_t hash_gram(const char *bytes)
{
	uint32_t gram;

	memcpy(&gram, bytes, sizeof(gram));
	return gram * 0x9e3779b1U >> (32 - GRAM_BITS);
}

/*
 * Returns a bit for each text that the section has. A linker may store a string as the end of a
 * longer one, so only the string's end must match.
 *
 * The section may have tens of megabytes, and the program waits. So all the texts are sought in one
 * pass, which looks at four bytes in every STRIDE, and further only if they may be near a text's
 * end.
 */
static unsigned find_strings(Elf_Scn *section, const struct evidence *wanted, size_t count)
{
	const Elf_Data *data = elf_getdata(section, NULL);
	const char *bytes = data ? data->d_buf : NULL;
	const size_t size = bytes ? data->d_size : 0, tail = STRIDE + sizeof(uint32_t) - 1;
	uint16_t candidates[1 << GRAM_BITS] = { 0 };
	unsigned found = 0;

	for (size_t i = 0; i < count; i++) {
		const char *end = strchr(wanted[i].text, '\0') + 1;

		assert(i < 16 && (size_t)(end - wanted[i].text) >= tail);
		for (size_t offset = 0; offset < STRIDE; offset++)
			candidates[hash_gram(end - tail + offset)] |= 1U << i;
	}
	for (size_t at = 0; at + sizeof(uint32_t) <= size; at += STRIDE) {
		for (unsigned left = candidates[hash_gram(bytes + at)]; left; left &= left - 1) {
			const char *text = wanted[__builtin_ctz(left)].text;
			const size_t length = strlen(text) + 1, start = at - MIN(at, length);

			if (memmem(bytes + start, MIN(at + tail, size) - start, text, length))
				found |= left & -left;
		}
	}
	return found;
}

/*
 * Importing a virtual machine's function does not mean that the file holds the machine. But a
 * sanitizer affects the whole process.
 */
static bool has_symbol(const struct binary *binary, const struct section *table,
		       const struct evidence *wanted)
{
	Elf_Data *data = elf_getdata(table->handle, NULL);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(binary->elf, table->header.sh_link, symbol.st_name);

		if (name && !strcmp(name, wanted->text))
			return symbol.st_shndx != SHN_UNDEF ||
			       (wanted->reader == READER_SANITIZER &&
				GELF_ST_BIND(symbol.st_info) != STB_WEAK);
	}
	return false;
}

static unsigned find_by_symbols(const struct binary *binary, const struct section *table)
{
	const unsigned named = find_strings(elf_getscn(binary->elf, table->header.sh_link),
					    symbol_names, COUNT_OF(symbol_names));
	unsigned found = 0;

	for (size_t i = 0; i < COUNT_OF(symbol_names); i++)
		if (named >> i & 1 && has_symbol(binary, table, &symbol_names[i]))
			found |= symbol_names[i].reader;
	return found;
}

static unsigned find_readers(const struct binary *binary)
{
	Elf_Scn *read_only = NULL;
	bool has_symbols = false;
	unsigned found = 0;

	for (struct section section = { 0 }; binary_next_section(binary, &section);) {
		for (size_t i = 0; i < COUNT_OF(section_names); i++)
			if (!strcmp(section.name, section_names[i].text))
				found |= section_names[i].reader;
		if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
			found |= find_by_symbols(binary, &section);
		if (!strcmp(section.name, ".rodata"))
			read_only = section.handle;
		has_symbols |= section.header.sh_type == SHT_SYMTAB;
	}
	if (found || has_symbols)
		return found;
	found = find_strings(read_only, constants, COUNT_OF(constants));
	return found ? constants[__builtin_ctz(found)].reader : 0;
}

/* Finds the longest range of code that lies between two functions with unwind rules. */
static void find_longest_gap(const struct binary *binary, struct stack_readers *readers)
{
	const struct unwind_table table = unwind_table_of(binary);
	uint64_t end = 0;

	for (size_t i = 0; i < table.count; i++) {
		const struct unwind_entry entry = unwind_entry_at(&table, i);

		if (end && entry.start > end + readers->managed_size) {
			readers->managed_start = end;
			readers->managed_size = entry.start - end;
		}
		end = entry.start + entry.size;
	}
}

/* Compilers give a personality routine a table of landing pads; the interpreter has none. */
static void find_interpreter(const struct binary *binary, struct stack_readers *readers)
{
	const struct unwind_table table = unwind_table_of(binary);

	for (size_t i = 0; i < table.count; i++) {
		const struct unwind_entry entry = unwind_entry_at(&table, i);

		if (entry.size <= readers->managed_size ||
		    !unwind_has_bare_personality(binary, &entry))
			continue;
		readers->managed_start = entry.start;
		readers->managed_size = entry.size;
	}
}

struct stack_readers find_stack_readers(const struct binary *binary)
{
	const unsigned found = find_readers(binary);
	struct stack_readers readers = {
		.has_sanitizer = (found & (READER_SANITIZER | READER_XRAY)) == READER_SANITIZER,
		.needs_libunwind = binary_names(binary, DT_NEEDED, LIBUNWIND),
	};

	if (found & READER_V8)
		find_longest_gap(binary, &readers);
	/*
	 * A smaller gap means that the builtins have unwind rules after all, or that the file only
	 * mentions them.
	 */
	if (readers.managed_size < MIN_BUILTINS_SIZE)
		readers.managed_size = 0;
	if (found & READER_LUAJIT && !readers.managed_size)
		find_interpreter(binary, &readers);
	if (found & READER_LANGUAGE) {
		readers.managed_start = 0;
		readers.managed_size = UINT64_MAX;
	}
	return readers;
}
