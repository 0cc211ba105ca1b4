#include "record/symbolize/code_names.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/imports.h"
#include "symbols/unwind.h"

#define PLT_ENTRY_SIZE 16
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP '\xe9'
#define JUMP_SIZE 5
#define MAX_JIT_TEXT (256 << 20)

struct code_symbol code_named(uint64_t start, uint64_t size, const char *name)
{
	return (struct code_symbol){ start, (uint32_t)size, text_copy(name), .unit = "" };
}

/* Where the displacement at an address leads, if it ends its instruction. */
static uint64_t destination(const struct binary *binary, uint64_t address)
{
	struct cursor rest = binary_rest(binary, address);

	return address + sizeof(int32_t) + (uint64_t)(int32_t)take_fixed(&rest, sizeof(int32_t));
}

static char *plt_entry_name(const struct binary *binary, uint64_t start, uint64_t size)
{
	const uint8_t *bytes = binary_bytes(binary, start, size);
	const size_t opcode_size = strlen(JUMP_THROUGH_SLOT);
	const uint8_t *jump = bytes ? memmem(bytes, size, JUMP_THROUGH_SLOT, opcode_size) : NULL;

	if (!jump)
		return NULL;

	uint64_t slot = destination(binary, start + (uint64_t)(jump - bytes) + opcode_size);
	AUTO_FREE import_list imports = imports_of(binary);

	vector_each(import, &imports)
		if (import->slot == slot)
			return text_format("%s@plt", import->name);
	return NULL;
}

static bool name_in_plt(const struct binary *binary, uint64_t address, struct code_symbol *code)
{
	for (struct section section = { 0 }; binary_next_section(binary, &section);) {
		const GElf_Shdr *header = &section.header;

		if (address - header->sh_addr >= header->sh_size ||
		    !(text_starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt")))
			continue;
		code->size = (uint32_t)MIN(header->sh_entsize ?: PLT_ENTRY_SIZE, PLT_ENTRY_SIZE);
		code->start = address - (address - header->sh_addr) % code->size;
		code->name = plt_entry_name(binary, code->start, code->size);
		if (!code->name)
			*code = code_named(header->sh_addr, 0, "[plt]");
		return true;
	}
	return false;
}

/* An exported function may be only a jump to the stripped one that works, as in the vDSO. */
static const char *name_of_jumper(const struct object_file *module, uint64_t start)
{
	vector_each(symbol, &module->symtab.symbols) {
		const uint8_t *bytes = symbol->size == JUMP_SIZE ?
					       binary_bytes(module->binary, symbol->address, 1) :
					       NULL;

		if (bytes && (char)*bytes == JUMP &&
		    destination(module->binary, symbol->address + 1) == start)
			return symbol_name(&module->symtab, symbol);
	}
	return "";
}

/* Assembly may have labels with no type or size, as the loader's entry point does. */
static bool name_by_label(const struct binary *binary, uint64_t address, struct code_symbol *code)
{
	GElf_Off offset;
	GElf_Sym label;
	const char *name =
		dwfl_module_addrinfo(binary->module, address, &offset, &label, NULL, NULL, NULL);

	if (!name || !*name || GELF_ST_TYPE(label.st_info) != STT_NOTYPE)
		return false;
	*code = code_named(address - offset, 0, name);
	return true;
}

struct code_symbol code_name_in_file(struct object_file *module, uint64_t address)
{
	symbolizer_read_symbols(module);

	const struct symtab *symtab = &module->symtab;
	const struct symbol *symbol = symtab_find(symtab, address);
	const char *name = symbol ? symbol_name(symtab, symbol) : "";
	struct code_symbol code = { .unit = "" };

	if (!*name && module->binary && !binary_changed(module->binary)) {
		if (name_in_plt(module->binary, address, &code))
			return code;

		struct unwind_table table = unwind_table_of(module->binary);
		struct unwind_entry entry = unwind_find(&table, address);

		if (entry.size && *module->path == '[')
			name = name_of_jumper(module, entry.start);
		if (entry.size && !symbol)
			return code_named(entry.start, entry.size, name);
		if (!symbol && !symtab->stripped && name_by_label(module->binary, address, &code))
			return code;
	}
	if (!symbol)
		return code_named(0, 0, UNKNOWN_CODE);
	code = object_file_code(module, symbol, symbol->address);
	code.name = text_copy(name);
	return code;
}

void jit_names_deinit(struct jit_names *names)
{
	vector_deinit(&names->ranges);
	vector_deinit(&names->text);
}

/* "START SIZE NAME", the first two in hexadecimal. */
static void take_jit_line(struct jit_names *names, char *line)
{
	line[strcspn(line, "\r\n")] = '\0';

	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	const char *name = text_trim(line);

	if (!*name || size > UINT32_MAX || names->text.count > MAX_JIT_TEXT)
		return;
	ranges_put(&names->ranges,
		   (struct range){ start, start + size, start, (uint32_t)names->text.count });
	put_bytes(&names->text, name, strlen(name) + 1);
}

/* Anyone can write in /tmp, so the file must be ours or the process's. */
static bool is_trusted(int fd, pid_t pid)
{
	AUTO_FREE char *directory = text_format("/proc/%d", pid);
	struct stat file, process;

	return !fstat(fd, &file) && S_ISREG(file.st_mode) &&
	       (file.st_uid == geteuid() ||
		(!stat(directory, &process) && file.st_uid == process.st_uid));
}

static void read_new_jit_lines(struct jit_names *names, pid_t pid)
{
	AUTO_FREE char *path = text_format("/tmp/perf-%d.map", pid), *line = NULL;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	size_t capacity = 0;

	if (fd < 0)
		return;

	FILE *file = must(fdopen(fd, "r"));

	if (is_trusted(fd, pid) && !fseeko(file, names->read, SEEK_SET))
		for (ssize_t length;
		     (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';
		     names->read += length)
			take_jit_line(names, line);
	fclose(file);
}

struct code_symbol code_name_in_jit(struct jit_names *names, pid_t pid, uint64_t address,
				    uint64_t time)
{
	if (time >= names->checked_at) {
		names->checked_at = monotonic_ns();
		read_new_jit_lines(names, pid);
	}

	const struct range *range = ranges_find(&names->ranges, address);

	if (!range)
		return code_named(0, 0, "[anonymous code]");
	return code_named(range->base, range->end - range->base,
			  (const char *)names->text.items + range->owner);
}
