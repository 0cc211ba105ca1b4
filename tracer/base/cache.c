#include "base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"

#define NAME_LENGTH (2 * sizeof(struct cache_key))
#define ENTRY_SUFFIX ".entry"
#define UNFINISHED_SUFFIX ".unfinished"
/* An unfinished entry that is this old was left by a process that was killed. */
#define ABANDONED_AFTER_SECONDS 600
/* The trace may be on the same disk, and needs the room more. */
#define MIN_FREE_SPACE (256 << 20)

struct trailer {
	struct cache_key key;
	uint64_t checksum;
};

struct cache_key cache_key_of(const void *bytes, size_t size)
{
	const XXH128_hash_t hash = XXH3_128bits(bytes, size);
	struct cache_key key;

	memcpy(key.bytes, &hash, sizeof(key.bytes));
	return key;
}

static bool is_private(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under sudo the home may be another user's, who could not remove what root had left there. */
static void make_folder(const char *path)
{
	AUTO_FREE char *copy = text_copy(path);
	struct stat parent;

	if (!stat(dirname(copy), &parent) && (parent.st_uid == geteuid() || !parent.st_uid))
		mkdir(path, S_IRWXU);
}

/* The caller frees the path. XDG's specification says to ignore one that is relative. */
static char *choose_folder(void)
{
	const char *own = secure_getenv("FTR_CACHE_DIR"), *home = secure_getenv("HOME");
	const char *common = secure_getenv("XDG_CACHE_HOME");

	if (own)
		return *own ? text_copy(own) : NULL;

	AUTO_FREE char *parent = common && *common == '/' ? text_copy(common) :
				 home && *home == '/'	  ? text_format("%s/.cache", home) :
							    NULL;

	if (!parent)
		return NULL;
	make_folder(parent);
	return text_format("%s/ftr", parent);
}

int cache_open(void)
{
	AUTO_FREE char *path = choose_folder();
	struct stat status;

	if (!path)
		return -1;
	make_folder(path);

	const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || (!fstat(folder, &status) && is_private(&status)))
		return folder;
	close(folder);
	return -1;
}

static char *name_of(struct cache_key key)
{
	AUTO_FREE char *digits = text_hex(key.bytes, sizeof(key.bytes));

	return text_format("%s" ENTRY_SUFFIX, digits);
}

static bool read_entry(int fd, struct cache_key key, byte_buffer *bytes)
{
	struct trailer trailer;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !is_private(&status) ||
	    status.st_size < (off_t)sizeof(trailer) || status.st_size > CACHE_MAX_SIZE)
		return false;

	const size_t size = (size_t)status.st_size;

	vector_reserve(bytes, size);
	for (ssize_t got; bytes->count < size; bytes->count += (size_t)got) {
		got = read(fd, bytes->items + bytes->count, size - bytes->count);
		if (got <= 0)
			return false;
	}
	bytes->count -= sizeof(trailer);
	memcpy(&trailer, bytes->items + bytes->count, sizeof(trailer));
	return !memcmp(&trailer.key, &key, sizeof(key)) &&
	       trailer.checksum == XXH3_64bits(bytes->items, bytes->count);
}

bool cache_load(int cache, struct cache_key key, byte_buffer *bytes)
{
	AUTO_FREE char *name = name_of(key);
	const int fd = openat(cache, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	*bytes = (byte_buffer){ 0 };
	if (fd < 0)
		return false;

	const bool found = read_entry(fd, key, bytes);

	/* The time of change says when an entry was last used, as mounts may keep no other. */
	if (found)
		futimens(fd, NULL);
	else
		vector_deinit(bytes);
	close(fd);
	return found;
}

struct listed_entry {
	char *name;
	struct timespec used_at;
	uint64_t size;
};

static int newest_first(const void *left, const void *right)
{
	const struct listed_entry *a = left, *b = right;

	return COMPARE(b->used_at.tv_sec, a->used_at.tv_sec) ?:
		       COMPARE(b->used_at.tv_nsec, a->used_at.tv_nsec);
}

/* The user may have named a folder that holds other files too. */
static bool is_named(const char *name, const char *suffix)
{
	return strspn(name, "0123456789abcdef") == NAME_LENGTH && text_ends_with(name, suffix);
}

/* Makes room for one more entry, of this size. */
static void evict(int cache, uint64_t size)
{
	AUTO_FREE VECTOR(struct listed_entry) entries = { 0 };
	AUTO_FREE struct dirent **files = NULL;
	const int count = scandirat(cache, ".", &files, NULL, NULL);
	struct stat status;

	for (int i = 0; i < count; i++) {
		char *name = files[i]->d_name;

		if (fstatat(cache, name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		if (is_named(name, UNFINISHED_SUFFIX) &&
		    time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS)
			unlinkat(cache, name, 0);
		else if (is_named(name, ENTRY_SUFFIX) || is_named(name, UNFINISHED_SUFFIX))
			vector_push(&entries, (struct listed_entry){ name, status.st_mtim,
								     (uint64_t)status.st_size });
	}
	vector_sort(&entries, newest_first);
	for (size_t i = 0; i < entries.count; i++) {
		size += entries.items[i].size;
		if (size > CACHE_MAX_SIZE || i + 1 >= CACHE_MAX_ENTRIES)
			unlinkat(cache, entries.items[i].name, 0);
	}
	for (int i = 0; i < count; i++)
		free(files[i]);
}

static bool has_room(int cache, uint64_t size)
{
	struct statvfs disk;

	return !fstatvfs(cache, &disk) &&
	       (uint64_t)disk.f_bavail * disk.f_frsize >= size + MIN_FREE_SPACE;
}

static bool write_part(int fd, struct cursor part)
{
	for (ssize_t written; cursor_left(&part); part.at += written) {
		written = write(fd, part.at, cursor_left(&part));
		if (written <= 0)
			return false;
	}
	return true;
}

static bool write_entry(int fd, struct cache_key key, const struct cursor *parts, size_t count)
{
	XXH3_state_t *state = must(XXH3_createState());
	bool written = true;

	XXH3_64bits_reset(state);
	for (size_t i = 0; i < count && written; i++) {
		XXH3_64bits_update(state, parts[i].at, cursor_left(&parts[i]));
		written = write_part(fd, parts[i]);
	}

	const struct trailer trailer = { key, XXH3_64bits_digest(state) };

	XXH3_freeState(state);
	return written && write_part(fd, cursor_over(&trailer, sizeof(trailer)));
}

void cache_store(int cache, struct cache_key key, const struct cursor *parts, size_t count)
{
	uint64_t size = sizeof(struct trailer);

	for (size_t i = 0; i < count; i++)
		size += cursor_left(&parts[i]);
	/* One entry must not push out all that are used with it. */
	if (size > CACHE_MAX_SIZE / 2)
		return;
	evict(cache, size);
	if (!has_room(cache, size))
		return;

	AUTO_FREE char *name = name_of(key);
	AUTO_FREE char *unfinished = text_format("%s.%d" UNFINISHED_SUFFIX, name, getpid());
	const int fd = openat(cache, unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      S_IRUSR | S_IWUSR);

	if (fd < 0)
		return;

	const bool written = write_entry(fd, key, parts, count);

	if (close(fd) || !written || renameat(cache, unfinished, cache, name))
		unlinkat(cache, unfinished, 0);
}
