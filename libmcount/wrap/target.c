#include "wrap/target.h"

#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/bytes.h"
#include "system/kernel.h"

#define DEFAULT_PATH "/bin:/usr/bin"

static bool names_our_loader(long file, const ElfW(Phdr) *segment)
{
	char name[sizeof(ARCH_LOADER_NAME)] = "";

	return segment->p_filesz >= sizeof(name) &&
	       SYSCALL(SYS_pread64, file, name, sizeof(name),
		       segment->p_offset + segment->p_filesz - sizeof(name)) == sizeof(name) &&
	       bytes_equal(name, ARCH_LOADER_NAME, sizeof(name));
}

static bool is_foreign_elf(long file)
{
	ElfW(Ehdr) header = { 0 };
	ElfW(Phdr) segment = { 0 };

	if (SYSCALL(SYS_pread64, file, &header, sizeof(header), 0) != sizeof(header) ||
	    !bytes_equal(header.e_ident, ELFMAG, SELFMAG))
		return false;
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != ARCH_ELF_MACHINE)
		return true;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (SYSCALL(SYS_pread64, file, &segment, sizeof(segment),
			    header.e_phoff + i * sizeof(segment)) == sizeof(segment) &&
		    segment.p_type == PT_INTERP)
			return !names_our_loader(file, &segment);
	return false;
}

static bool is_program(const char *path)
{
	struct stat status = { 0 };

	return !SYSCALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) && S_ISREG(status.st_mode) &&
	       !SYSCALL(SYS_faccessat, AT_FDCWD, path, X_OK);
}

static bool is_foreign_program(const char *path)
{
	long file = SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return false;

	bool foreign = is_foreign_elf(file);

	SYSCALL(SYS_close, file);
	return foreign;
}

static const char *search_path(void)
{
	for (char **entry = environ; entry && *entry; entry++) {
		const char *value = text_after(*entry, "PATH=");

		if (value)
			return value;
	}
	return DEFAULT_PATH;
}

static bool is_foreign_in_path(const char *file)
{
	size_t name_length = text_length(file);

	for (const char *rest = search_path(); name_length <= NAME_MAX; rest++) {
		size_t length = text_span_until(rest, ':');

		if (length < PATH_MAX) {
			char path[length + name_length + 2];
			char *end = bytes_copy(path, rest, length);

			text_append(length ? text_append(end, "/") : end, file);
			if (is_program(path))
				return is_foreign_program(path);
		}
		rest += length;
		if (!*rest)
			break;
	}
	return false;
}

bool target_is_foreign(struct target target)
{
	if (!target.file)
		return false;
	if (target.search && !target.file[text_span_until(target.file, '/')])
		return is_foreign_in_path(target.file);
	return is_program(target.file) && is_foreign_program(target.file);
}
