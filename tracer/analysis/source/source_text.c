#include "analysis/source/source_text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/path.h"
#include "base/text.h"

#define LARGEST_SOURCE (256 << 20)
#define TAB_WIDTH 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* As compilers do, this takes LF, CRLF and a lone CR for line ends. */
static void split_lines(struct source_text *source, size_t size)
{
	char *at = source->bytes, *end = at + size;

	if (text_starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (at < end) {
		vector_push(&source->lines, at);
		for (; at < end && *at != '\n' && *at != '\r'; at++)
			if (!*at)
				*at = ' ';

		size_t ending = text_starts_with(at, "\r\n") ? 2 : 1;

		*at = '\0';
		at += at < end ? ending : 0;
	}
}

/* This function and the next return an error, or NULL. */
static const char *read_lines(struct source_text *source, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return "Not a regular file";
	if (status.st_size > LARGEST_SOURCE)
		return strerror(EFBIG);

	char *bytes = NEW_ARRAY(char, (size_t)status.st_size + 1);
	ssize_t size = read(fd, bytes, (size_t)status.st_size);

	if (size < 0) {
		free(bytes);
		return strerror(errno);
	}
	source->bytes = bytes;
	source->written = status.st_mtim;
	split_lines(source, (size_t)size);
	return NULL;
}

static const char *read_file(struct source_text *source, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return strerror(errno);

	const char *error = read_lines(source, fd);

	close(fd);
	return error;
}

/* Takes over the path, which may be NULL. */
static bool try_path(struct source_text *source, char *path)
{
	if (!path)
		return false;

	const char *error = read_file(source, path);

	if (error && source->path) {
		free(path);
		return false;
	}
	free(source->path);
	source->path = path;
	source->error = error;
	return !error;
}

/* Returns NULL if the map does not apply. "." stands before every relative path. */
static char *mapped_path(const char *path, const char *map)
{
	const char *new = strchr(map, '=') + 1;
	AUTO_FREE char *given = must(strndup(map, (size_t)(new - 1 - map)));
	AUTO_FREE char *old = path_join((const char *[]){ given, NULL });
	const char *rest = text_starts_with(path, old) ? path + strlen(old) : NULL;

	if (!rest || (!*old ? *path == '/' : *rest && *rest != '/' && strcmp(old, "/") != 0))
		return NULL;
	rest += *rest == '/';
	return text_format("%s%s%s", new, *new &&*rest ? "/" : "", rest);
}

void source_text_init(struct source_text *source, const char *path, const source_map *maps,
		      const char *directory)
{
	const char *shown = path_within(path, directory);

	*source = (struct source_text){ 0 };
	vector_each(map, maps)
		if (try_path(source, mapped_path(path, *map)) ||
		    (shown && try_path(source, mapped_path(shown, *map))))
			return;

	bool is_mapped = source->path;

	if (try_path(source, path_join((const char *[]){ directory, path, NULL })) || *path == '/')
		return;
	/* The directory was a guess, and an error must name the path that a map would match. */
	if (!is_mapped) {
		free(source->path);
		source->path = NULL;
	}
	try_path(source, text_copy(path));
}

void source_text_deinit(struct source_text *source)
{
	free(source->path);
	free(source->bytes);
	vector_deinit(&source->lines);
}

char *source_line_printable(const char *line)
{
	byte_buffer result = { 0 };

	for (size_t length; *line; line += length + (line[length] == '\t')) {
		length = strcspn(line, "\t");

		AUTO_FREE char *piece = must(strndup(line, length));
		AUTO_FREE char *printable = text_printable(piece);
		size_t characters = 0;

		put_bytes(&result, printable, strlen(printable));
		for (const char *at = printable; *at; at++)
			characters += !is_continuation_byte(*at);
		for (size_t i = characters % TAB_WIDTH; line[length] && i < TAB_WIDTH; i++)
			vector_push(&result, ' ');
	}
	vector_push(&result, '\0');
	return (char *)result.items;
}
