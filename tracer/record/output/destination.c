#include "record/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/claim.h"
#include "base/temporary.h"
#include "base/text.h"
#include "trace/loader.h"

#define COPY_STEP (1 << 30)
/* What is left free for others: this much, or this share of a small file system. */
#define DISK_RESERVE 100000000
#define DISK_RESERVE_SHARE 20
/* Even where less than that is free, a trace may take this much, or half of what there is. */
#define SMALL_TRACE 1000000

/* An empty file holds nothing to lose, and is what mktemp makes. */
static bool may_replace(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT || fail("cannot write %s: %m", path);
	if (S_ISREG(status.st_mode) && !status.st_size)
		return true;

	int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	bool is_trace = fd >= 0 && trace_has_magic(fd);

	if (fd >= 0)
		close(fd);
	else if (S_ISREG(status.st_mode))
		return fail("cannot read %s, so will not replace it: %m", path);
	return is_trace ||
	       fail("%s exists and is not an ftr trace; move it, or choose another name with -d",
		    path);
}

static bool has_contents(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_size;
}

static bool holds_data(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const bool holds = fd >= 0 && !trace_is_empty(fd);

	if (fd >= 0)
		close(fd);
	return holds;
}

static bool names_trace(const struct destination *destination, const char *path)
{
	struct stat named, ours;

	return path && !stat(path, &named) && !fstat(destination->fd, &ours) &&
	       named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
}

static void release_claim(struct destination *destination)
{
	if (destination->claim >= 0)
		close(destination->claim);
	destination->claim = -1;
}

/* A new private file, and its name, which the caller frees. It fails with errno set. */
struct new_file {
	int fd;
	char *path;
};

static struct new_file create_beside(const char *path)
{
	char *template = text_format("%s.XXXXXX", path);

	return (struct new_file){ mkostemp(template, O_CLOEXEC), template };
}

/* The path's folder may have been removed, or closed to us. */
static struct new_file create_anywhere(const char *path)
{
	struct new_file file = create_beside(path);

	if (file.fd >= 0 || errno == ENOSPC || errno == EDQUOT)
		return file;
	free(file.path);
	file.path = temporary_template("trace");
	file.fd = mkostemp(file.path, O_CLOEXEC);
	return file;
}

static void discard(struct new_file file)
{
	if (file.fd >= 0) {
		unlink(file.path);
		close(file.fd);
	}
	free(file.path);
}

bool destination_init(struct destination *destination, const char *path)
{
	struct stat status;
	bool is_link = !lstat(path, &status) && S_ISLNK(status.st_mode);

	*destination = (struct destination){ .fd = -1, .claim = -1 };
	destination->path = (is_link ? realpath(path, NULL) : NULL) ?: text_copy(path);
	destination->old_path = text_format("%s.old", destination->path);
	if (!claim_path(destination->path, &destination->claim))
		return fail(
			"another ftr is recording to %s; give each a name of its own, as in -d ftr.%%p.data",
			path);
	if (!may_replace(path) || (has_contents(path) && !may_replace(destination->old_path)))
		return false;

	const struct new_file file = create_beside(destination->path);

	destination->fd = file.fd;
	destination->other_path = file.path;
	return file.fd >= 0 || fail("cannot write %s: %m", path);
}

/* Like rename, but never over another file. Some network file systems have only links for that. */
static bool move_unless_taken(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return true;
	return errno == EINVAL && !link(from, to) && !unlink(from);
}

static void take_path(struct destination *destination, bool replaces)
{
	if (replaces ? rename(destination->other_path, destination->path) :
		       !move_unless_taken(destination->other_path, destination->path))
		return;
	free(destination->other_path);
	destination->other_path = NULL;
}

/* Leaves nothing at the path that should be kept, unless it returns false. */
static bool retire_last_trace(const struct destination *destination)
{
	/* A warm-up run may have put anything there since they were checked. */
	if (!may_replace(destination->path))
		return false;
	if (!has_contents(destination->path) ||
	    (!holds_data(destination->path) && holds_data(destination->old_path)))
		return true;
	if (!may_replace(destination->old_path))
		return false;
	/* ext4 writes a file out at once if it is renamed over another. */
	unlink(destination->old_path);
	return !rename(destination->path, destination->old_path);
}

void destination_commit(struct destination *destination)
{
	destination->is_committed = true;
	if (retire_last_trace(destination))
		take_path(destination, true);
}

/* The file becomes the trace, and takes the path if that is free or has the earlier version. */
static void adopt(struct destination *destination, struct new_file file)
{
	struct stat status;
	/* Another program may have written into the earlier version. */
	const bool had_path = names_trace(destination, destination->path) &&
			      !fstat(destination->fd, &status) &&
			      (uint64_t)status.st_size == destination->saved_size;

	if (names_trace(destination, destination->other_path))
		unlink(destination->other_path);
	close(destination->fd);
	free(destination->other_path);
	destination->fd = file.fd;
	destination->other_path = file.path;
	take_path(destination, had_path);
}

int destination_save(struct destination *destination, const struct trace_writer *memory,
		     struct trace_saving *saving)
{
	const struct new_file file = create_anywhere(destination->path);
	const int error = file.fd < 0 ? errno : trace_save(memory, saving, file.fd);

	if (error) {
		discard(file);
		return error;
	}
	adopt(destination, file);
	destination->saved_size = saving->size;
	return 0;
}

int destination_save_as(const char *path, const struct trace_writer *memory,
			struct trace_saving *saving)
{
	const struct new_file file = create_beside(path);
	int error = file.fd < 0 ? errno : trace_save(memory, saving, file.fd);

	if (!error && !move_unless_taken(file.path, path))
		error = errno;
	discard(file);
	return error;
}

/* Gives the trace a name again. A file that has lost its last name can only be copied. */
static bool rescue(struct destination *destination)
{
	const struct new_file file = create_anywhere(destination->path);
	ssize_t copied = -1;

	for (off_t offset = 0; file.fd >= 0;)
		if ((copied = sendfile(file.fd, destination->fd, &offset, COPY_STEP)) <= 0)
			break;
	if (!copied) {
		adopt(destination, file);
		return true;
	}

	const int error = errno;
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", destination->fd);
	AUTO_FREE char *moved = realpath(link, NULL);

	discard(file);
	if (names_trace(destination, moved))
		return fail("%s was moved during the recording; the trace is in %s",
			    destination->path, moved);
	return fail(
		"%s was removed during the recording, and the trace is lost: cannot copy it: %s",
		destination->path, strerror(error));
}

static bool put_in_place(struct destination *destination)
{
	if (names_trace(destination, destination->path))
		return true;
	if (names_trace(destination, destination->other_path))
		take_path(destination, false);
	else if (!rescue(destination))
		return false;
	if (!destination->other_path)
		return true;

	struct stat status;

	return fail("%s %s; the trace is in %s", destination->path,
		    lstat(destination->path, &status) ?
			    "can no longer be written" :
			    "holds another file, which was not replaced",
		    destination->other_path);
}

bool destination_settle(struct destination *destination)
{
	const bool is_in_place = put_in_place(destination);

	release_claim(destination);
	return is_in_place;
}

uint64_t destination_max_size(const struct destination *destination, uint64_t size,
			      uint64_t *reserve)
{
	struct statvfs disk;

	/* Some file systems, such as ramfs, give no size. */
	if (fstatvfs(destination->fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;

	const uint64_t space = size + disk.f_bavail * disk.f_frsize;

	*reserve = MIN(DISK_RESERVE, disk.f_blocks * disk.f_frsize / DISK_RESERVE_SHARE);
	return MAX(space - MIN(space, *reserve), MIN(SMALL_TRACE, space / 2));
}

void destination_deinit(struct destination *destination)
{
	if (!destination->is_committed && destination->fd >= 0)
		unlink(destination->other_path);
	if (destination->fd >= 0)
		close(destination->fd);
	release_claim(destination);
	free(destination->other_path);
	free(destination->old_path);
	free(destination->path);
}
