#include "symbols/binary.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static int find_local_debug_file(Dwfl_Module *module, void **data, const char *name,
				 Dwarf_Addr base, const char *path, const char *link, GElf_Word crc,
				 char **found)
{
	/* libdw would otherwise download it, while the traced program waits. */
	unsetenv("DEBUGINFOD_URLS");
	return dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc, found);
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_local_debug_file,
	.section_address = dwfl_offline_section_address,
};

struct binary *binary_create(int fd, const char *path)
{
	struct binary *binary = NEW(struct binary);
	GElf_Addr bias;

	binary->fd = fd;
	binary->session = must(dwfl_begin(&callbacks));
	if (!fstat(fd, &binary->status) && S_ISREG(binary->status.st_mode))
		binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (binary->module)
		binary->elf = dwfl_module_getelf(binary->module, &bias);
	else
		close(fd);

	GElf_Phdr segment;

	if (binary->elf && binary_find_segment(binary, PT_LOAD, &segment))
		return binary;
	binary_destroy(binary);
	return NULL;
}

void binary_destroy(struct binary *binary)
{
	if (binary)
		dwfl_end(binary->session);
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
	       memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof(now.st_mtim)) != 0;
}

bool binary_find_segment(const struct binary *binary, uint32_t type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(binary->elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size)
{
	size_t file_size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(binary->elf, i, &segment); i++) {
		uint64_t within = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
		    size <= segment.p_filesz - within && segment.p_offset <= file_size &&
		    segment.p_filesz <= file_size - segment.p_offset)
			return file + segment.p_offset + within;
	}
	return NULL;
}

/* The first entry with the tag, and with the name unless that is NULL. */
static bool find_dynamic(const struct binary *binary, int64_t tag, const char *name,
			 GElf_Dyn *entry)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
			continue;
		for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, entry); i++) {
			if (entry->d_tag != tag)
				continue;

			const char *its =
				elf_strptr(binary->elf, header.sh_link, entry->d_un.d_val);

			if (!name || (its && !strcmp(its, name)))
				return true;
		}
	}
	return false;
}

bool binary_names(const struct binary *binary, int64_t tag, const char *name)
{
	GElf_Dyn entry;

	return find_dynamic(binary, tag, name, &entry);
}

uint64_t binary_dynamic_value(const struct binary *binary, int64_t tag)
{
	GElf_Dyn entry;

	return find_dynamic(binary, tag, NULL, &entry) ? entry.d_un.d_val : 0;
}
