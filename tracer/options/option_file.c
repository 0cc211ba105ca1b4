#include "options/option_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/text.h"

#define MAX_TOTAL_SIZE 1000000 /* of all files, counted each time that they are read */
#define MAX_NESTING 16
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct option_file {
	const char *path;
	const struct option_file *includer;
	struct stat status;
	char *storage; /* the words, end to end */
	size_t size;
	VECTOR(char *) words;
	VECTOR(unsigned) lines; /* where each word starts */
};

struct scanner {
	const char *at;
	char *to;
	unsigned line;
};

static VECTOR(struct option_file *) all_files;
static size_t total_size;

static bool check_nesting(const struct option_file *file)
{
	unsigned nesting = 1;

	for (const struct option_file *outer = file->includer; outer; outer = outer->includer) {
		if (outer->status.st_dev == file->status.st_dev &&
		    outer->status.st_ino == file->status.st_ino)
			return fail("%s includes itself", file->path);
		nesting++;
	}
	return nesting <= MAX_NESTING ||
	       fail("option files are nested more than %d deep", MAX_NESTING);
}

/* The file may be a pipe, so its size is not asked for. */
static bool read_bytes(struct option_file *file, byte_buffer *bytes)
{
	FILE *stream = fopen(file->path, "re");

	if (!stream)
		return fail("cannot read %s: %m", file->path);
	while (total_size + bytes->count <= MAX_TOTAL_SIZE && !feof(stream) && !ferror(stream)) {
		uint8_t part[BUFSIZ];

		put_bytes(bytes, part, fread(part, 1, sizeof(part), stream));
	}

	int error = ferror(stream) || fstat(fileno(stream), &file->status) ? errno : 0;

	fclose(stream);
	total_size += bytes->count;
	if (error)
		return fail("cannot read %s: %s", file->path, strerror(error));
	return total_size <= MAX_TOTAL_SIZE ||
	       fail("cannot read %s: option files hold more than 1 MB in all", file->path);
}

/* Windows PowerShell's ">" writes UTF-16. */
static bool convert_utf16(byte_buffer *bytes)
{
	if (bytes->count < 2 ||
	    (memcmp(bytes->items, "\xff\xfe", 2) != 0 && memcmp(bytes->items, "\xfe\xff", 2) != 0))
		return true;

	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return false;

	size_t left = bytes->count, room = 2 * left;
	AUTO_FREE char *text = NEW_ARRAY(char, room);
	char *from = (char *)bytes->items, *to = text;
	bool good = iconv(converter, &from, &left, &to, &room) != (size_t)-1;

	iconv_close(converter);
	bytes->count = 0;
	put_bytes(bytes, text, (size_t)(to - text));
	return good;
}

/* Makes it a string in which every line ends with \n. */
static bool make_text(const char *path, byte_buffer *bytes)
{
	size_t kept = 0;

	if (!convert_utf16(bytes) || (bytes->count && memchr(bytes->items, '\0', bytes->count)))
		return fail("%s is not text; save it as UTF-8", path);
	put_bytes(bytes, "\n", sizeof("\n"));
	vector_each(byte, bytes)
		if (*byte != '\r' || byte[1] != '\n')
			bytes->items[kept++] = *byte == '\r' ? '\n' : *byte;
	return true;
}

/* Files that were joined with cat have marks in the middle, and web pages no-break spaces. */
static size_t space_length(const char *text)
{
	if (text_starts_with(text, BYTE_ORDER_MARK))
		return strlen(BYTE_ORDER_MARK);
	if (text_starts_with(text, NO_BREAK_SPACE))
		return strlen(NO_BREAK_SPACE);
	return *text && strchr(" \t\n\f\v", *text);
}

/* Spaces after the backslash cannot be seen, so they make no difference. */
static bool skip_continuation(struct scanner *scanner)
{
	if (*scanner->at != '\\')
		return false;

	const char *end = scanner->at + 1 + strspn(scanner->at + 1, " \t");

	if (*end != '\n')
		return false;
	scanner->at = end + 1;
	scanner->line++;
	return true;
}

/* Returns whether there is one. */
static bool skip_to_word(struct scanner *scanner)
{
	for (;;) {
		if (*scanner->at == '#') {
			scanner->at += strcspn(scanner->at, "\n");
		} else if (space_length(scanner->at)) {
			scanner->line += *scanner->at == '\n';
			scanner->at += space_length(scanner->at);
		} else if (!skip_continuation(scanner)) {
			return *scanner->at;
		}
	}
}

/* A backslash goes only if it protects one of the special characters. */
static void copy_character(struct scanner *scanner, const char *special)
{
	if (*scanner->at == '\\' && strchr(special, scanner->at[1]))
		scanner->at++;
	else if (*scanner->at == '\\')
		*scanner->to++ = *scanner->at++;
	*scanner->to++ = *scanner->at++;
}

/* Returns the quote that was left open, or 0. */
static char copy_word(struct scanner *scanner)
{
	char quote = 0;

	while (*scanner->at && (quote ? *scanner->at != '\n' : !space_length(scanner->at))) {
		if (quote ? *scanner->at == quote : *scanner->at == '"' || *scanner->at == '\'')
			quote = (char)(quote ^ *scanner->at++);
		else if (quote == '\'')
			*scanner->to++ = *scanner->at++;
		else if (!skip_continuation(scanner))
			copy_character(scanner, quote ? "\"\\" : "\"' #");
	}
	*scanner->to++ = '\0';
	return quote;
}

static bool split(struct option_file *file, const char *text)
{
	file->size = strlen(text) + 1;
	file->storage = NEW_ARRAY(char, file->size);
	for (struct scanner scanner = { text, file->storage, 1 }; skip_to_word(&scanner);) {
		vector_push(&file->words, scanner.to);
		vector_push(&file->lines, scanner.line);

		char quote = copy_word(&scanner);

		if (quote) {
			log_set_location(file->path, scanner.line);
			return fail("the quote %c is not closed on its line", quote);
		}
	}
	vector_push(&file->words, NULL);
	return true;
}

const struct option_file *option_file_read(const char *path, const struct option_file *includer)
{
	struct option_file *file = NEW(struct option_file);
	AUTO_FREE byte_buffer bytes = { 0 };

	*file = (struct option_file){ .path = path, .includer = includer };
	vector_push(&all_files, file);

	bool good = read_bytes(file, &bytes) && check_nesting(file) && make_text(path, &bytes) &&
		    split(file, (const char *)bytes.items);

	return good ? file : NULL;
}

char **option_file_words(const struct option_file *file)
{
	return file->words.items;
}

static unsigned line_of(const struct option_file *file, const char *text)
{
	size_t word = 0;

	for (size_t left = file->lines.count; left > 1; left -= left / 2)
		word += file->words.items[word + left / 2] <= text ? left / 2 : 0;
	return file->lines.items[word];
}

void option_file_blame(const char *text)
{
	for (size_t i = all_files.count; i--;) {
		const struct option_file *file = all_files.items[i];

		if ((uintptr_t)text - (uintptr_t)file->storage < file->size) {
			log_set_location(file->path, line_of(file, text));
			return;
		}
	}
	log_set_location(NULL, 0);
}
