#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/path.h"
#include "base/text.h"
#include "symbols/debug_search.h"

/* ELFCOMPRESS_ZSTD, which <elf.h> has since glibc 2.37. */
#define COMPRESSED_BY_ZSTD 2
#define FIRST_LIBDW_WITH_ZSTD "0.189"
#define FIRST_LIBDW_WITH_DWP "0.191"

struct debug_info {
	Dwarf *dwarf;
	Dwarf_Addr bias;
	/* The file is opened a second time if libelf cannot decompress its sections. */
	Elf *elf;
	int fd;
	VECTOR(void *) buffers;
	bool is_examined;
	char *obstacle;
};

static const char *libdw_version(void)
{
	return dwfl_version(NULL);
}

static bool libdw_is_before(const char *version)
{
	return strverscmp(libdw_version(), version) < 0;
}

static bool is_zstd(Elf_Scn *section, GElf_Chdr *header)
{
	return gelf_getchdr(section, header) && header->ch_type == COMPRESSED_BY_ZSTD;
}

static bool libelf_lacks_zstd_for(Elf *elf)
{
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (is_zstd(section, &header))
			return libdw_is_before(FIRST_LIBDW_WITH_ZSTD);
	return false;
}

/* A section that is damaged stays compressed, and libdw then leaves it out. */
static void decompress(struct debug_info *info, Elf_Scn *section, size_t size)
{
	const size_t prefix = gelf_fsize(info->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	void *bytes = size <= PTRDIFF_MAX ? malloc(size) : NULL;
	GElf_Shdr header;

	vector_push(&info->buffers, bytes);
	if (!bytes || !gelf_getshdr(section, &header) ||
	    ZSTD_decompress(bytes, size, (char *)data->d_buf + prefix, data->d_size - prefix) !=
		    size)
		return;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header.sh_size = data->d_size = size;
	data->d_buf = bytes;
	data->d_type = ELF_T_BYTE;
	gelf_update_shdr(section, &header);
}

/* Takes over fd, which may be negative. Returns false if libdw can read the file by itself. */
static bool read_zstd(struct debug_info *info, int fd)
{
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	GElf_Chdr header;

	if (!elf || !libelf_lacks_zstd_for(elf)) {
		elf_end(elf);
		if (fd >= 0)
			close(fd);
		return false;
	}
	info->elf = elf;
	info->fd = fd;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (is_zstd(section, &header))
			decompress(info, section, header.ch_size);
	info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	return true;
}

/* Returns NULL unless libdw has found a separate debug file. */
static const char *debug_file_of(const struct binary *binary)
{
	const char *path = NULL;

	dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
	return path;
}

static struct debug_info *info_of(struct binary *binary)
{
	if (binary->debug_info)
		return binary->debug_info;

	struct debug_info *info = binary->debug_info = NEW(struct debug_info);

	if (libelf_lacks_zstd_for(binary->elf) &&
	    read_zstd(info, fcntl(binary->fd, F_DUPFD_CLOEXEC, 0)))
		return info;
	info->dwarf = dwfl_module_getdwarf(binary->module, &info->bias);
	if (debug_file_of(binary) && libdw_is_before(FIRST_LIBDW_WITH_ZSTD))
		read_zstd(info, open(debug_file_of(binary), O_RDONLY | O_CLOEXEC));
	return info;
}

Dwarf *debug_info_of(struct binary *binary, Dwarf_Addr *bias)
{
	*bias = info_of(binary)->bias;
	return info_of(binary)->dwarf;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	if (info->elf) {
		dwarf_end(info->dwarf);
		elf_end(info->elf);
		close(info->fd);
	}
	vector_each(buffer, &info->buffers)
		free(*buffer);
	vector_deinit(&info->buffers);
	free(info->obstacle);
	free(info);
}

/* GNU's old way of compressing a section puts a z before its name. */
static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
	size_t names;

	for (Elf_Scn *section = NULL;
	     !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && *name == '.' && !strcmp(name + 1 + (name[1] == 'z'), wanted))
			return section;
	}
	return NULL;
}

struct cursor debug_info_section(Dwarf *dwarf, const char *name)
{
	const Elf_Data *data = elf_getdata(find_section(dwarf_getelf(dwarf), name), NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

static const char *advice_for_missing_file(void)
{
	return debug_search_downloads() ?
		       "here or on the servers in DEBUGINFOD_URLS; name its directory with --debug-dir" :
		       "here; install it, name its directory with --debug-dir, or try --debuginfod";
}

static char *explain_no_dwarf(const struct binary *binary, const char *name)
{
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &crc);

	if (find_section(binary->elf, "debug_info"))
		return text_format("libdw %s cannot read the debug information of %s",
				   libdw_version(), name);
	if (debug_file_of(binary))
		return text_format("%s, the debug file of %s, has no DWARF that libdw %s can read",
				   debug_file_of(binary), name, libdw_version());
	if (link)
		return text_format("the debug file of %s, %s, is not to be found for this build %s",
				   name, link, advice_for_missing_file());
	if (find_section(binary->elf, "gnu_debugdata"))
		return text_format(
			"%s has only MiniDebugInfo, which holds names, and its debug file is not to be found %s",
			name, advice_for_missing_file());
	return NULL;
}

/* dwz moves what several files have in common into a supplementary file. */
static char *explain_no_supplement(Dwarf *dwarf, const char *name)
{
	const char *path;
	const void *build_id;

	if (dwarf_getalt(dwarf))
		return NULL;
	if (dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &build_id) > 0)
		return text_format(
			"dwz moved debug information of %s into %s, which is not to be found %s",
			name, path, advice_for_missing_file());
	if (find_section(dwarf_getelf(dwarf), "debug_sup"))
		return text_format(
			"libdw %s does not follow .debug_sup to the rest of the debug information of %s; run dwz without --dwarf-5",
			libdw_version(), name);
	return NULL;
}

static char *explain_dwo(const char *path, const char *name)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return text_format(
			"the debug information of %s is split, and %s cannot be read: %m; restore the .dwo files, or build without -gsplit-dwarf",
			name, path);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const bool lacks_zstd = libelf_lacks_zstd_for(elf);

	elf_end(elf);
	close(fd);
	if (lacks_zstd)
		return text_format(
			"%s is compressed with zstd, which libdw %s lacks; it takes " FIRST_LIBDW_WITH_ZSTD
			", or a build with -gz=zlib",
			path, libdw_version());
	return text_format("%s is damaged, or from another build than %s; build it again", path,
			   name);
}

static char *explain_skeleton(const struct binary *binary, Dwarf_Die *unit, const char *name)
{
	AUTO_FREE char *holder = realpath(debug_file_of(binary) ?: binary_path(binary), NULL);
	AUTO_FREE char *package = text_format("%s.dwp", holder ?: binary_path(binary));
	AUTO_FREE char *beside = text_format("%s.dwp", binary_path(binary));
	const bool is_in_place = !access(package, R_OK);
	Dwarf_Attribute attribute;

	if ((is_in_place || !access(beside, R_OK)) && libdw_is_before(FIRST_LIBDW_WITH_DWP))
		return text_format(
			"the debug information of %s is in a .dwp package, which libdw %s cannot read; it takes " FIRST_LIBDW_WITH_DWP
			", or the .dwo files",
			name, libdw_version());
	if (is_in_place)
		return text_format("%s is damaged, or from another build than %s; pack it again",
				   package, name);
	if (!access(beside, R_OK))
		return text_format("libdw looks for the package of %s at %s; link %s to there",
				   name, package, beside);

	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	const char *file =
		dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute) ?:
					 dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
	AUTO_FREE char *path = path_join((const char *[]){ directory ?: "", file ?: "", NULL });

	return explain_dwo(path, name);
}

static char *explain_units(const struct binary *binary, Dwarf *dwarf, const char *name)
{
	Dwarf_Die unit, split;
	uint8_t type;
	int status;

	for (Dwarf_CU *at = NULL;
	     !(status = dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split));)
		if (type == DW_UT_skeleton && !split.addr)
			return explain_skeleton(binary, &unit, name);
	if (status > 0 || !find_section(dwarf_getelf(dwarf), "debug_info"))
		return NULL;
	return text_format("libdw %s cannot read the debug information of %s: %s", libdw_version(),
			   name, dwarf_errmsg(-1));
}

const char *debug_info_obstacle(struct binary *binary)
{
	struct debug_info *info = info_of(binary);
	const char *name = text_basename(binary_path(binary));

	if (!info->is_examined && !info->dwarf)
		info->obstacle = explain_no_dwarf(binary, name);
	else if (!info->is_examined)
		info->obstacle = explain_no_supplement(info->dwarf, name) ?:
					 explain_units(binary, info->dwarf, name);
	info->is_examined = true;
	return info->obstacle;
}
