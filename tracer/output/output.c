#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/progress.h"
#include "output/amounts.h"
#include "output/output_file.h"
#include "output/replacement.h"

/* Quit if one screen is enough, pass colours on, do not wrap, and leave the text on the screen. */
#define LESS_OPTIONS "FRSX"
#define DEFAULT_PAGER "if command -v less >/dev/null; then exec less; else exec cat; fi"

/* The quickest level: exports are large, and repetitive enough for it. */
#define GZIP_MODE "wb1"

struct output output;

static int fd = STDOUT_FILENO;
static int write_error;
static FILE *pager;
static bool wants_pager, has_begun;
static const char *file_path;
static gzFile gzip;

static void start_pager(void)
{
	const char *command = getenv("PAGER") ?: DEFAULT_PAGER;

	if (!*command)
		return;

	/* Without R, the user's own options would show colours as ESC[1m. */
	const char *theirs = getenv("LESS");
	AUTO_FREE char *options = theirs ? text_format("%s%s", output.color ? "-R " : "", theirs) :
					   text_copy(LESS_OPTIONS);

	setenv("LESS", options, true);
	/* PAGER is a shell command by convention. */
	pager = popen(command, "we"); /* NOLINT(cert-env33-c) */
	if (pager) {
		fd = fileno(pager);
		/* Ctrl-C is the pager's; if we died, it would fight the shell for the tty. */
		signal(SIGINT, SIG_IGN);
	}
}

void output_open(bool may_page, enum color_choice color)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
	bool capable = isatty(STDOUT_FILENO) && !(terminal && !strcmp(terminal, "dumb"));

	output.color =
		color == COLOR_AUTO ? capable && !(no_color && *no_color) : color == COLOR_YES;
	wants_pager = may_page && capable;
}

/* /dev/stdout is such a path. Replacing its file would lose what the shell has put there. */
static bool is_standard_output(const char *path)
{
	struct stat named, standard;

	return !strcmp(path, "-") ||
	       (!stat(path, &named) && !fstat(STDOUT_FILENO, &standard) &&
		named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

bool output_check_file(const char *path)
{
	return !path || is_standard_output(path) || replacement_is_possible(path);
}

bool output_open_file(const char *path, unsigned traits)
{
	if (path && text_ends_with(path, ".gz"))
		traits |= OUTPUT_GZIP;
	output_open(false, COLOR_NO);
	/* Without this signal, a limit on the file's size is an error like any other. */
	signal(SIGXFSZ, SIG_IGN);
	if (path && !is_standard_output(path)) {
		int opened = replacement_open(path);

		if (opened < 0)
			return false;
		fd = opened;
		file_path = path;
	}
	if (traits && isatty(fd)) {
		output_abandon();
		return fail("this output is binary, so not for a terminal; name a file with -o");
	}
	if (traits & OUTPUT_GZIP && !(gzip = gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), GZIP_MODE))) {
		log_message("cannot write the output: %m");
		output_abandon();
		return false;
	}
	return true;
}

/* The pager starts with the first output, so that progress has the terminal until then. */
static void begin_writing(void)
{
	struct stat status;

	has_begun = true;
	/* There may be a pager at the end of a pipe, too. */
	if (isatty(fd) || (!fstat(fd, &status) && S_ISFIFO(status.st_mode)))
		progress_set_display(NULL);
	if (wants_pager)
		start_pager();
}

static void note_write_error(void)
{
	write_error = write_error ?: errno ?: EIO;
	output.closed = true;
}

void output_flush(void)
{
	if (output.capture) {
		put_bytes(output.capture, output.buffer, output.used);
		output.used = 0;
	}
	if (!has_begun && output.used)
		begin_writing();
	for (size_t done = 0; done < output.used && !output.closed;) {
		const char *rest = output.buffer + done;
		ssize_t written = gzip ? gzwrite(gzip, rest, (unsigned)(output.used - done)) ?: -1 :
					 write(fd, rest, output.used - done);

		if (written >= 0)
			done += (size_t)written;
		else if (gzip || errno != EINTR)
			note_write_error();
	}
	output.used = 0;
}

static void close_file(void)
{
	if (gzip && gzclose(gzip) != Z_OK)
		note_write_error();
	gzip = NULL;
	if (!file_path)
		return;
	if (output.closed ? close(fd) : !replacement_commit(fd, REPLACEMENT_EXPORT))
		note_write_error();
	replacement_discard();
	fd = STDOUT_FILENO;
}

void output_abandon(void)
{
	output.closed = true;
	output_close();
}

bool output_close(void)
{
	output_flush();
	close_file();
	progress_clear();

	const char *name = file_path ?: "the output";
	int status = pager ? pclose(pager) : 0;

	pager = NULL;
	file_path = NULL;
	/* The shell's two statuses for a command that it could not start. */
	if (WIFEXITED(status) && (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127))
		return fail("cannot run the pager; change PAGER, or use --no-pager");
	return !write_error || write_error == EPIPE ||
	       fail("cannot write %s: %s", name, strerror(write_error));
}

void out_long(const char *bytes, size_t size)
{
	for (size_t part; size; bytes += part, size -= part) {
		part = MIN(size, OUTPUT_BUFFER);
		memcpy(out_claim(part), bytes, part);
	}
}

void out_long_repeat(char c, size_t count)
{
	for (size_t part; count; count -= part) {
		part = MIN(count, OUTPUT_BUFFER);
		memset(out_claim(part), c, part);
	}
}

void out_format(const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	out_text(text);
}

void out_safe(const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	out_printable(text);
}

void out_line(const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	out_printable(text);
	out_text("\n");
}

void out_styled(const char *style, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	out_style(style);
	out_text(text);
	out_style(STYLE_PLAIN);
}

void out_printable(const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	out_text(printable);
}

void out_right(const char *text, size_t width)
{
	size_t length = 0, characters = 0;

	for (; text[length]; length++)
		characters += !is_continuation_byte(text[length]);
	out_repeat(' ', width > characters ? width - characters : 0);
	out_bytes(text, length);
}

void out_number(uint64_t number, size_t width)
{
	size_t length = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		length++;
	out_repeat(' ', width > length ? width - length : 0);
	for (char *digits = out_claim(length); length; number /= 10)
		digits[--length] = (char)('0' + number % 10);
}

void out_percent(uint64_t part, uint64_t whole)
{
	percent_write(out_claim(PERCENT_WIDTH), part, whole);
}

const char *duration_style(uint64_t ns)
{
	return amounts_unit() != UNIT_TIME ? NULL :
	       ns >= NS_PER_SECOND	   ? "\033[33m" :
	       ns >= NS_PER_MS		   ? "\033[32m" :
					     NULL;
}

void out_duration(uint64_t ns)
{
	const char *style = output.color ? duration_style(ns) : NULL;

	if (style)
		out_text(style);
	amount_write(out_claim(DURATION_WIDTH), ns);
	if (style)
		out_text(STYLE_PLAIN);
}
