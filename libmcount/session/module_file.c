#include "session/module_file.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include "session/session.h"
#include "system/bytes.h"
#include "system/kernel.h"
#include "system/maps.h"

/* The program headers, if the mapping begins with the ELF header. */
static const ElfW(Phdr) *find_segments(uintptr_t start, int *count)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
	bool present = bytes_equal(header->e_ident, ELFMAG, SELFMAG) &&
		       header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= FTR_PAGE;

	*count = present ? header->e_phnum : 0;
	return (const ElfW(Phdr) *)(start + header->e_phoff);
}

static void find_build_id(const ElfW(Phdr) *segment, uintptr_t bias, struct ftr_module *file)
{
	uintptr_t at = bias + segment->p_vaddr, end = at + segment->p_filesz;
	uintptr_t alignment = segment->p_align == 8 ? 8 : 4;

	while (at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
		uintptr_t value = align_up(at + sizeof(*note) + note->n_namesz, alignment);

		at = align_up(value + note->n_descsz, alignment);
		if (value + note->n_descsz <= end && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_descsz <= FTR_MAX_BUILD_ID && bytes_equal(note + 1, "GNU", 4)) {
			file->build_id_length = (uint8_t)note->n_descsz;
			bytes_copy(file->build_id, (const void *)value, note->n_descsz);
		}
	}
}

static char *append_hex(char *to, uintptr_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[value >> shift & 15];
	*to = '\0';
	return to;
}

static bool read_link(const char *link, char path[PATH_MAX])
{
	long length = SYSCALL(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);

	path[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/*
 * The loader stores a relative name as it was given, and the program may have changed its directory
 * since.
 */
static bool ask_kernel_for_path(const ElfW(Phdr) *segment, uintptr_t bias, char path[PATH_MAX])
{
	char link[64], *end = text_append(link, "/proc/self/map_files/");
	uintptr_t start = bias + segment->p_vaddr;

	end = append_hex(end, start & -arch_page_size());
	end = text_append(end, "-");
	append_hex(end, align_up(start + segment->p_filesz, arch_page_size()));
	return read_link(link, path);
}

static void guess_path(const char *name, char path[PATH_MAX])
{
	long length = 0;

	if (!*name) {
		if (read_link("/proc/self/exe", path) || !session_arguments())
			return;
		name = session_arguments()[0] ?: "";
	}
	if (*name != '/')
		length = SYSCALL(SYS_getcwd, path, PATH_MAX);
	if (length > 0)
		path[length - 1] = '/';
	else
		length = 0;
	if ((size_t)length + text_length(name) < PATH_MAX)
		text_append(path + length, name);
	else
		*path = '\0';
}

/*
 * The context's start is the address to look for. The mapping that holds it replaces the context.
 */
static bool find_mapping(const struct maps_entry *entry, void *context)
{
	struct maps_entry *wanted = context;

	if (entry->end <= wanted->start)
		return true;
	*wanted = *entry;
	return false;
}

static uint64_t identify(const struct ftr_module *file, const struct loaded_file *loaded,
			 const char *path)
{
	uint64_t hash = bytes_hash(1 + file->is_executable, path, file->path_length);
	struct maps_entry mapping = { .start = loaded->start };
	struct stat status = { 0 };

	if (file->build_id_length)
		return bytes_hash(hash, file->build_id, file->build_id_length) | 1;
	/* The path may lead to another file by now, or to none. */
	maps_each(find_mapping, &mapping);
	hash = bytes_hash(hash, &mapping.device, sizeof(mapping.device));
	hash = bytes_hash(hash, &mapping.inode, sizeof(mapping.inode));
	/* A file with no name can still be rewritten, through a descriptor. */
	if (SYSCALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) &&
	    (SYSCALL(SYS_newfstatat, AT_FDCWD, *loaded->name ? loaded->name : "/proc/self/exe",
		     &status, 0) ||
	     (mapping.inode && status.st_ino != mapping.inode)))
		return hash | 1;
	hash = bytes_hash(hash, &status.st_ino, sizeof(status.st_ino));
	/* Unlike the time of modification, the time of change cannot be set. */
	return bytes_hash(hash, &status.st_ctim, sizeof(status.st_ctim)) | 1;
}

/* The recorder has made its plans already, so no thread waits for them. */
static uint32_t adopt_foreseen(const struct ftr_module *file, uint64_t identity, uintptr_t start)
{
	for (uint32_t i = 1; session_is_pending && i <= shared->last_module && i < FTR_MAX_MODULES;
	     i++) {
		struct ftr_module *seen = &shared->modules[i];

		if (seen->identity == FTR_FORESEEN && seen->mapping.address == start &&
		    bytes_equal(seen->build_id, file->build_id, sizeof(file->build_id))) {
			__atomic_store_n(&seen->identity, identity, __ATOMIC_RELEASE);
			return i;
		}
	}
	return 0;
}

static uint32_t publish(struct ftr_module *file, uint64_t identity, const char *path)
{
	uint32_t last = __atomic_load_n(&shared->last_module, __ATOMIC_RELAXED);

	for (uint32_t i = 1; i <= last && i < FTR_MAX_MODULES; i++)
		if (__atomic_load_n(&shared->modules[i].identity, __ATOMIC_ACQUIRE) == identity)
			return i;
	if (last >= FTR_MAX_MODULES)
		return 0;

	uint32_t index = session_new_id(&shared->last_module);

	file->path = __atomic_fetch_add(&shared->path_bytes, file->path_length, __ATOMIC_RELAXED);
	if (index >= FTR_MAX_MODULES || file->path > FTR_LENGTH(paths) - PATH_MAX)
		return 0;
	bytes_copy(FTR_TABLE(shared, paths) + file->path, path, file->path_length);
	shared->modules[index] = *file;
	__atomic_store_n(&shared->modules[index].identity, identity, __ATOMIC_RELEASE);
	return index;
}

uint32_t module_file_share(const struct loaded_file *loaded, char scratch[PATH_MAX])
{
	struct ftr_module file = { .is_executable = !*loaded->name };
	/*
	 * A descriptor's name under /proc means nothing to the recorder, and vanishes when it is
	 * closed.
	 */
	bool by_kernel = *loaded->name != '/' || text_after(loaded->name, "/proc/"), named = false;
	int count;
	const ElfW(Phdr) *segments = find_segments(loaded->start, &count);

	for (int i = 0; i < count; i++) {
		if (segments[i].p_type == PT_NOTE)
			find_build_id(&segments[i], loaded->bias, &file);
		else if (segments[i].p_type == PT_LOAD && by_kernel && !named)
			named = ask_kernel_for_path(&segments[i], loaded->bias, scratch);
	}
	if (!named)
		guess_path(loaded->name, scratch);
	file.path_length = (uint16_t)text_length(scratch);

	const uint64_t identity = identify(&file, loaded, scratch);

	return adopt_foreseen(&file, identity, loaded->start) ?: publish(&file, identity, scratch);
}
