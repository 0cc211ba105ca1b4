#include "symbols/binary.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/debug_search.h"

/* Leaves out any segment that the file is too short for. */
static void list_loads(struct binary *binary)
{
	size_t size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &size);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_offset <= size &&
		    segment.p_filesz <= size - segment.p_offset)
			vector_push(&binary->loads,
				    (struct load){ segment.p_vaddr, segment.p_filesz,
						   file + segment.p_offset,
						   segment.p_flags & PF_X });
}

/* The first page holds the headers and the build id. */
static uint64_t hash_head(int fd)
{
	char head[4096];
	const ssize_t size = pread(fd, head, sizeof(head), 0);

	return XXH3_64bits(head, size < 0 ? 0 : (size_t)size);
}

struct binary *binary_create(int fd, const char *path)
{
	struct binary *binary = NEW(struct binary);
	GElf_Addr bias;

	binary->fd = fd;
	binary->head_hash = hash_head(fd);
	binary->session = must(dwfl_begin(&debug_search_callbacks));
	if (!fstat(fd, &binary->status) && S_ISREG(binary->status.st_mode))
		binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (binary->module)
		binary->elf = dwfl_module_getelf(binary->module, &bias);
	else
		close(fd);

	GElf_Phdr segment;

	if (binary->elf && binary_find_segment(binary, PT_LOAD, &segment)) {
		binary->machine = machine_of(binary->elf);
		list_loads(binary);
		return binary;
	}
	binary_destroy(binary);
	return NULL;
}

struct binary *binary_open(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? NULL : binary_create(fd, path);
}

const char *binary_path(const struct binary *binary)
{
	return dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

void binary_forget_frame_rules(struct binary *binary)
{
	vector_each(rules, &binary->frame_rules)
		free(*rules);
	keyed_deinit(&binary->frame_rules);
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	binary_forget_frame_rules(binary);
	debug_info_destroy(binary->debug_info);
	dwfl_end(binary->session);
	vector_deinit(&binary->loads);
	free(binary);
}

char *binary_build_id(const struct binary *binary)
{
	const unsigned char *bits = NULL;
	GElf_Addr address;
	int size = dwfl_module_build_id(binary->module, &bits, &address);

	return text_hex(bits, size > 0 ? (size_t)size : 0);
}

bool binary_changed(const struct binary *binary)
{
	struct stat now;

	return fstat(binary->fd, &now) || now.st_size != binary->status.st_size ||
	       memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof(now.st_mtim)) != 0 ||
	       /* "cp -p" preserves the size and mtime, and an unlink changes the ctime alone. */
	       (memcmp(&now.st_ctim, &binary->status.st_ctim, sizeof(now.st_ctim)) != 0 &&
		hash_head(binary->fd) != binary->head_hash);
}

bool binary_find_segment(const struct binary *binary, uint32_t type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(binary->elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

struct cursor binary_rest(const struct binary *binary, uint64_t address)
{
	vector_each(segment, &binary->loads) {
		uint64_t within = address - segment->address;

		if (within < segment->size)
			return cursor_over(segment->bytes + within, segment->size - within);
	}
	return cursor_over(NULL, 0);
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size)
{
	struct cursor rest = binary_rest(binary, address);

	return cursor_left(&rest) && cursor_left(&rest) >= size ? rest.at : NULL;
}

const char *binary_string(const struct binary *binary, uint64_t address)
{
	struct cursor rest = binary_rest(binary, address);

	return take_string(&rest);
}

bool binary_next_section(const struct binary *binary, struct section *section)
{
	size_t names;

	section->handle = elf_nextscn(binary->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header) ||
	    elf_getshdrstrndx(binary->elf, &names))
		return false;
	section->name = elf_strptr(binary->elf, names, section->header.sh_name) ?: "";
	return true;
}

struct section binary_find_section(const struct binary *binary, const char *name)
{
	for (struct section section = { 0 }; binary_next_section(binary, &section);)
		if (!strcmp(section.name, name))
			return section;
	return (struct section){ 0 };
}

/* Finds the first entry with the tag, and with the name unless that is NULL. */
static bool find_dynamic(const struct binary *binary, int64_t tag, const char *name,
			 uint64_t strings, uint64_t *value)
{
	GElf_Phdr segment;

	if (!binary_find_segment(binary, PT_DYNAMIC, &segment))
		return false;

	struct cursor entries = binary_rest(binary, segment.p_vaddr);
	size_t word = gelf_fsize(binary->elf, ELF_T_ADDR, 1, EV_CURRENT);

	for (int64_t found; (found = (int64_t)take_fixed(&entries, word));) {
		*value = take_fixed(&entries, word);
		if (found == tag &&
		    (!name || !strcmp(binary_string(binary, strings + *value), name)))
			return true;
	}
	return false;
}

bool binary_names(const struct binary *binary, int64_t tag, const char *name)
{
	uint64_t value;

	return find_dynamic(binary, tag, name, binary_dynamic_value(binary, DT_STRTAB), &value);
}

uint64_t binary_dynamic_value(const struct binary *binary, int64_t tag)
{
	uint64_t value;

	return find_dynamic(binary, tag, NULL, 0, &value) ? value : 0;
}
