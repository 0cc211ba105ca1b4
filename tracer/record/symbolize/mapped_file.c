#include "record/symbolize/mapped_file.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

#define DELETED " (deleted)"

struct binary *mapped_file_open_at(const char *place, const char *path, const char *build_id)
{
	int fd = open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct binary *binary = fd < 0 ? NULL : binary_create(fd, path);
	AUTO_FREE char *found = binary ? binary_build_id(binary) : NULL;

	if (found && (!*build_id || !strcmp(found, build_id)))
		return binary;
	binary_destroy(binary);
	return NULL;
}

/* The process's pid in our namespace, or 0. */
static pid_t find_process(struct ftr_mapping mapping)
{
	if (!mapping.pid_namespace)
		return mapping.pid;

	AUTO_FREE pid_list all = proc_all();

	vector_each(pid, &all)
		if (proc_namespace(*pid, "pid") == mapping.pid_namespace &&
		    proc_innermost_pid(*pid) == mapping.pid)
			return *pid;
	return 0;
}

/* A build id is proof enough. The device's number is not compared, since some systems have two. */
static struct binary *open_if_mapped(const char *place, uint64_t inode, const char *path,
				     const char *build_id)
{
	struct stat status;

	if (stat(place, &status) || !S_ISREG(status.st_mode) ||
	    (!*build_id && status.st_ino != inode))
		return NULL;
	return mapped_file_open_at(place, path, build_id);
}

struct binary *mapped_file_search(pid_t pid, const struct mapped_code *code, const char *path,
				  const char *build_id)
{
	/* The first place always has the file, but takes a privilege. */
	char *places[] = {
		text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, code->start, code->end),
		text_copy(code->path),
		text_copy(path),
		text_format("/proc/%d/root%s", pid, code->path),
		text_format("/proc/%d/root%s", pid, path),
		text_format("/proc/%d/exe", pid),
	};
	struct binary *binary = NULL;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		binary = binary ?: open_if_mapped(places[i], code->inode, path, build_id);
		free(places[i]);
	}
	return binary;
}

/* A file that has no name may still be open in the process. */
static struct binary *search_descriptors(pid_t pid, uint64_t inode, const char *path,
					 const char *build_id)
{
	AUTO_FREE char *pattern = text_format("/proc/%d/fd/*", pid);
	CLEANUP(globfree) glob_t files = { 0 };
	struct binary *binary = NULL;

	glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && !binary; i++)
		binary = open_if_mapped(files.gl_pathv[i], inode, path, build_id);
	return binary;
}

struct binary *mapped_file_open(struct ftr_mapping where, const char *path, const char *build_id)
{
	struct binary *binary = *build_id ? mapped_file_open_at(path, path, build_id) : NULL;

	if (binary)
		return binary;
	const pid_t pid = find_process(where);
	CLEANUP(proc_maps_deinit) struct proc_maps maps = proc_maps(pid);

	vector_each(code, &maps.all)
		if (where.address >= code->start && where.address < code->end && code->inode)
			return mapped_file_search(pid, code, path, build_id) ?:
				       search_descriptors(pid, code->inode, path, build_id);
	/* If the process is gone, or keeps its maps from us, the path is all there is to go by. */
	return mapped_file_open_at(path, path, build_id);
}

/* Every 64-bit process has the same vDSO as ours. */
struct binary *mapped_file_open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return NULL;
	if (write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) > 0)
		return binary_create(fd, VDSO);
	close(fd);
	return NULL;
}

char *mapped_file_path(const struct mapped_code *code)
{
	char *path = text_copy(code->path);

	if (strlen(path) > strlen(DELETED) && text_ends_with(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	return path;
}
