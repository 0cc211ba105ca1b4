#include "record/symbolize/mapped_file.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* A line of /proc/PID/maps. */
struct mapping {
	uint64_t start, end, inode;
	char *path;
};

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

/* NSpid lists a process's ids from our namespace inwards. */
static pid_t innermost_pid(const char *folder)
{
	AUTO_FREE char *path = text_format("%s/status", folder), *line = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;
	pid_t pid = 0;

	while (file && getline(&line, &size, file) > 0)
		if (text_starts_with(line, "NSpid:\t"))
			pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	if (file)
		fclose(file);
	return pid;
}

/* The process's folder in /proc, which the caller frees; or NULL. */
static char *find_process(struct ftr_mapping mapping)
{
	if (!mapping.pid_namespace)
		return text_format("/proc/%d", mapping.pid);

	CLEANUP(globfree) glob_t folders = { 0 };

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		AUTO_FREE char *link = text_format("%s/ns/pid", folders.gl_pathv[i]);
		struct stat status;

		if (!stat(link, &status) && status.st_ino == mapping.pid_namespace &&
		    innermost_pid(folders.gl_pathv[i]) == mapping.pid)
			return text_copy(folders.gl_pathv[i]);
	}
	return NULL;
}

/* Its path is NULL if there is none. */
static struct mapping find_mapping(const char *process, uint64_t address)
{
	AUTO_FREE char *path = text_format("%s/maps", process), *line = NULL;
	FILE *file = fopen(path, "re");
	struct mapping mapping = { 0 };
	size_t size = 0;

	while (file && !mapping.path && getline(&line, &size, file) > 0) {
		int name = 0;

		/* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers */
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %*s %*s %" SCNu64 " %n",
			   &mapping.start, &mapping.end, &mapping.inode, &name) == 3 &&
		    address >= mapping.start && address < mapping.end)
			mapping.path = text_copy(text_trim(line + name));
	}
	if (file)
		fclose(file);
	return mapping;
}

/* A build id is proof enough. The device's number is not compared, since some systems have two. */
static struct binary *open_if_mapped(const char *place, const struct mapping *mapping,
				     const char *path, const char *build_id)
{
	struct stat status;

	if (stat(place, &status) || !S_ISREG(status.st_mode) ||
	    (!*build_id && status.st_ino != mapping->inode))
		return NULL;
	return mapped_file_open_at(place, path, build_id);
}

/* The first place always has it, but takes a privilege. The last is for a file that is still open.
 */
static struct binary *search(const char *process, const struct mapping *mapping, const char *path,
			     const char *build_id)
{
	char *places[] = {
		text_format("%s/map_files/%" PRIx64 "-%" PRIx64, process, mapping->start,
			    mapping->end),
		text_copy(mapping->path),
		text_format("%s/root%s", process, mapping->path),
		text_format("%s/root%s", process, path),
		text_format("%s/exe", process),
	};
	AUTO_FREE char *descriptors = text_format("%s/fd/*", process);
	CLEANUP(globfree) glob_t open_files = { 0 };
	struct binary *binary = NULL;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		binary = binary ?: open_if_mapped(places[i], mapping, path, build_id);
		free(places[i]);
	}
	if (!binary)
		glob(descriptors, GLOB_NOSORT, NULL, &open_files);
	for (size_t i = 0; i < open_files.gl_pathc && !binary; i++)
		binary = open_if_mapped(open_files.gl_pathv[i], mapping, path, build_id);
	return binary;
}

struct binary *mapped_file_open(struct ftr_mapping where, const char *path, const char *build_id)
{
	struct binary *binary = *build_id ? mapped_file_open_at(path, path, build_id) : NULL;

	if (binary)
		return binary;

	AUTO_FREE char *process = find_process(where);
	struct mapping mapping =
		process ? find_mapping(process, where.address) : (struct mapping){ 0 };

	/* If the process is gone, or keeps its maps from us, the path is all there is to go by. */
	if (!mapping.path || !mapping.inode)
		binary = mapped_file_open_at(path, path, build_id);
	else
		binary = search(process, &mapping, path, build_id);
	free(mapping.path);
	return binary;
}
