#include "symbols/program/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/coverage.h"
#include "symbols/program/stack_readers.h"

#define DEFAULT_PATH "/bin:/usr/bin"

static bool is_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return false;
	errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return S_ISREG(status.st_mode) && !faccessat(AT_FDCWD, path, X_OK, AT_EACCESS);
}

char *program_find(const char *name)
{
	if (strchr(name, '/'))
		return is_executable(name) ? text_copy(name) : NULL;

	AUTO_FREE char *directories = text_copy(getenv("PATH") ?: DEFAULT_PATH);
	int error = ENOENT;

	for (char *rest = directories, *directory; *name && (directory = strsep(&rest, ":"));) {
		char *path = text_format("%s/%s", *directory ? directory : ".", name);

		if (is_executable(path))
			return path;
		if (errno == EACCES && !access(path, F_OK))
			error = EACCES;
		free(path);
	}
	if (*name && is_executable(name))
		return text_format("./%s", name);
	errno = *name && errno == EACCES ? EACCES : error;
	return NULL;
}

/* The loader ignores LD_PRELOAD's paths when exec raises privileges. */
bool program_is_privileged(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
		(status.st_mode & S_ISGID && status.st_gid != getgid()) ||
		(getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

static enum program_kind classify(const struct binary *binary)
{
	GElf_Phdr segment;

	if (gelf_getclass(binary->elf) == ELFCLASS32)
		return PROGRAM_32_BIT;
	if (binary->machine != own_machine())
		return PROGRAM_OTHER_CPU;
	/* A library has no interpreter either. A static PIE differs from it by its DT_DEBUG. */
	if (!binary_find_segment(binary, PT_INTERP, &segment))
		return binary_find_segment(binary, PT_DYNAMIC, &segment) &&
				       !binary_names(binary, DT_DEBUG, NULL) ?
			       PROGRAM_DYNAMIC :
			       PROGRAM_STATIC;

	const char *bytes = (const char *)binary_bytes(binary, segment.p_vaddr, segment.p_filesz);
	AUTO_FREE char *loader = bytes ? must(strndup(bytes, segment.p_filesz)) : NULL;

	return !loader || !strcmp(text_basename(loader), LD_SO) ? PROGRAM_DYNAMIC :
								  PROGRAM_OTHER_LIBC;
}

struct program program_inspect(const char *path)
{
	struct program program = { .kind = PROGRAM_UNKNOWN };
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[2];

	if (fd >= 0 && pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	    !memcmp(start, "#!", 2)) {
		close(fd);
		return (struct program){ .kind = PROGRAM_SCRIPT };
	}

	struct binary *binary = fd >= 0 ? binary_create(fd, path) : NULL;

	if (binary) {
		program.kind = classify(binary);
		program.uses_libunwind = binary_names(binary, DT_NEEDED, LIBUNWIND);
	}
	if (program_is_privileged(path))
		program.kind = PROGRAM_PRIVILEGED;
	binary_destroy(binary);
	return program;
}

bool program_is_bare(const char *path)
{
	const enum program_kind kind = program_inspect(path).kind;
	AUTO_BINARY *binary = kind == PROGRAM_DYNAMIC ? binary_open(path) : NULL;

	return kind == PROGRAM_SCRIPT ||
	       (kind == PROGRAM_DYNAMIC && !(binary && binary_imports_hooks(binary)));
}

const char *program_obstacle(enum program_kind kind)
{
	switch (kind) {
	case PROGRAM_STATIC:
		return "is statically linked, so nothing can be preloaded; compile it with -pg, and link it with ftr's libmcount.a";
	case PROGRAM_PRIVILEGED:
		return "is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD; trace a plain copy";
	case PROGRAM_32_BIT:
		return "is a 32-bit program, and ftr traces 64-bit ones";
	case PROGRAM_OTHER_CPU:
		return "was built for another CPU than ftr was; record it with an ftr for that CPU";
	case PROGRAM_OTHER_LIBC:
		return "was built for another C library than ftr was";
	default:
		return NULL;
	}
}
