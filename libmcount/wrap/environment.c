#include "environment.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bytes.h"
#include "fork.h"
#include "kernel.h"
#include "session.h"

#define PRELOAD "LD_PRELOAD="

/* The last entry with the prefix, since that is the one that the loader obeys. */
static char *const *find(char *const *entries, const char *prefix)
{
	char *const *found = NULL;

	for (; entries && *entries; entries++)
		if (text_after(*entries, prefix))
			found = entries;
	return found;
}

const char *environment_preload(char *const *entries)
{
	char *const *entry = find(entries, PRELOAD);

	return entry ? text_after(*entry, PRELOAD) : NULL;
}

/* By hand, because shells replace unsetenv. */
static void remove_entry(char **entry)
{
	for (; entry && *entry; entry++)
		entry[0] = entry[1];
}

static void hide_preload(char **entry)
{
	char *list = *entry + sizeof(PRELOAD) - 1;

	if (text_equal(list, session_preload())) {
		remove_entry(entry);
		return;
	}
	for (; *list; list++) {
		const char *rest = text_after(list, session_preload());

		if (rest && *rest == ':') {
			text_append(list, rest + 1);
			return;
		}
	}
}

__attribute__((constructor)) static void hide_variables(void)
{
	/* This reads the variables, whether or not the recorder is still there. */
	session_active();
	if (!*session_entry())
		return;
	remove_entry((char **)find(environ, FTR_SESSION_VARIABLE "="));

	char **preload = (char **)find(environ, PRELOAD);

	if (preload)
		hide_preload(preload);
}

static bool can_open_runtime(void)
{
	const char *preload = session_preload();
	size_t length = 0;

	while (preload[length] && preload[length] != ' ')
		length++;

	char path[length + 1];

	*(char *)bytes_copy(path, preload, length) = '\0';
	return !SYSCALL(SYS_faccessat, AT_FDCWD, path, R_OK);
}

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

/* Another machine's loader would complain of the runtime, and another libc's would give up. */
static bool is_foreign_program(const char *path)
{
	struct stat status = { 0 };

	if (SYSCALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) || !S_ISREG(status.st_mode))
		return false;

	long file = SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return false;

	bool foreign = is_foreign_elf(file);

	SYSCALL(SYS_close, file);
	return foreign;
}

bool environment_can_follow(char *const *entries, const char *path)
{
	/* A program that sets the variable is a recorder itself. */
	if (!session_active() || find(entries, FTR_SESSION_VARIABLE "="))
		return false;

	long user = SYSCALL(SYS_geteuid);

	return (user == 0 || user == shared->uid) && can_open_runtime() &&
	       !(path && is_foreign_program(path));
}

struct environment environment_extend(char *const *entries, const char *path)
{
	if (!environment_can_follow(entries, path))
		return (struct environment){ .entries = entries };

	char *const *old_preload = find(entries, PRELOAD);
	size_t count = 0;

	while (entries && entries[count])
		count++;

	size_t size = (count + 3) * sizeof(char *) + sizeof(PRELOAD) +
		      text_length(session_preload()) +
		      (old_preload ? text_length(*old_preload) : 0);
	char **copy = kernel_allocate(size);

	if (!copy)
		return (struct environment){ .entries = entries };

	char *preload = (char *)(copy + count + 3);
	char *end = text_append(text_append(preload, PRELOAD), session_preload());

	bytes_copy(copy, entries, count * sizeof(char *));
	if (old_preload) {
		text_append(text_append(end, ":"), environment_preload(entries));
		copy[old_preload - entries] = preload;
	} else {
		copy[count++] = preload;
	}
	copy[count] = (char *)session_entry();
	vfork_bequeath(copy, size);
	return (struct environment){ .entries = copy, .size = size };
}

void environment_release(struct environment environment)
{
	if (environment.size) {
		vfork_bequeath(NULL, 0);
		kernel_free((void *)environment.entries, environment.size);
	}
}
